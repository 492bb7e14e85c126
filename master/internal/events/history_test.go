package events

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"brine/internal/value"
	"brine/jobs"
)

func TestNoiseOfAnyKindPushesOutOnlyItself(t *testing.T) {
	for name, noise := range map[string]func(bus *Bus, n int){
		"sent events":   func(bus *Bus, _ int) { bus.RepeatFrom("noisy", "x", time.Now(), 100<<10, value.NewMap) },
		"large results": func(bus *Bus, n int) { bus.Publish(fmt.Sprintf("salt/job/%d/ret/noisy", n), 1<<20, value.NewMap) },
		"small results": func(bus *Bus, n int) { bus.Publish(fmt.Sprintf("salt/job/%d/ret/noisy", n), 0, value.NewMap) },
		"mine":          func(bus *Bus, _ int) { bus.Publish("salt/minion/noisy/mine", 0, value.NewMap) },
		"sign-ins":      func(bus *Bus, _ int) { bus.Publish("salt/auth", 0, value.NewMap) },
		"hooks":         func(bus *Bus, n int) { bus.Publish(fmt.Sprint("salt/netapi/hook/", n), 9<<10, value.NewMap) },
		"many minions": func(bus *Bus, n int) {
			bus.RepeatFrom(jobs.MinionID(fmt.Sprint("noisy", n%20)), "x", time.Now(), 100<<10, value.NewMap)
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var bus Bus
				quiet := []string{"salt/job/1/new", "salt/job/1/ret/quiet", "salt/minion/quiet/start", "salt/key"}
				for _, tag := range quiet {
					bus.Publish(tag, 1000, value.NewMap)
				}
				for n := range maxEvents + 1000 {
					noise(&bus, n)
				}
				tags := bus.tags()
				if !slices.Equal(tags[:len(quiet)], quiet) || len(tags) > maxEvents || bus.history.bytes > maxBytes {
					t.Errorf("%d events of %d bytes start with %q", len(tags), bus.history.bytes, tags[:len(quiet)])
				}
			})
		})
	}
}

func TestALargeResultIsReadBeforeItGoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var bus Bus
		ping := func(count int) {
			for n := range count {
				bus.Publish(fmt.Sprint("salt/job/1/ret/m", n), 0, value.NewMap)
			}
		}
		ping(maxEvents)
		const large = "salt/job/2/ret/a"
		bus.Publish(large, 1<<20, value.NewMap)
		if ping(100); !slices.Contains(bus.tags(), large) {
			t.Fatal("it went at once")
		}
		time.Sleep(readTime)
		ping(1)
		if _, complete := bus.Replay(time.Time{}); slices.Contains(bus.tags(), large) || time.Since(complete) != readTime {
			t.Errorf("it stayed, or the history is complete since %v", complete)
		}
	})
}
