package reactor

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"brine/internal/api"
	"brine/internal/config"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/events"
)

func hasPrefix(all []string, prefix string) bool {
	return slices.ContainsFunc(all, func(each string) bool { return strings.HasPrefix(each, prefix) })
}

func TestFilesRolesAndReloads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBed(t, `
reactor_role: viewer
reactor:
  - 'a/*': r/*.sls
  - b: ['salt://r/*.sls']
  - c: {role: admin, sls: ['salt://r/d.sls?saltenv=dev']}`,
			"r/1.sls", "a: runner.m.one", "r/2.sls", "a: runner.m.two", "r/.3.sls", "a: runner.m.hidden",
			"base/r/b.sls", "a: runner.m.base", "dev/r/d.sls", "a: runner.m.dev")
		b.publish("a/x/y", value.None{})
		b.expect("runner m.one", "runner m.two")
		want := filepath.Join(b.dir, "r", "2.sls") + ", for the event a/x/y"
		if got := b.lastRecord(); got.User != "reactor" || got.Cause != want || b.callers[0].IsAdmin() {
			t.Errorf("the record is %+v", got)
		}
		b.publish("b", value.None{})
		b.expect("runner m.base")
		b.publish("c", value.None{})
		if b.expect("runner m.dev"); !b.callers[3].IsAdmin() {
			t.Error("the rule's own role was not used")
		}
		b.bus.Repeat("b", time.Now(), 0, value.NewMap)
		b.expect()

		b.write("base/r/b.sls", "a: runner.m.edited")
		b.configure("reactor: [{d: ['salt://r/b.sls']}]")
		b.publish("b", value.None{})
		b.publish("d", value.None{})
		b.expect("runner m.edited")
	})
}

func TestABrokenOrSlowReactionBlocksNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBed(t, "reactor: [{'*': [absent.sls, broken.sls, mixed.sls, good.sls]}]",
			"broken.sls", "{{ nothing }}", "good.sls", "a: runner.m.good",
			"mixed.sls", "a: caller.m.f\nb: runner.test.panic\nc: runner.test.slow\nd: runner.m.last")
		b.publish("t", value.None{})
		calls, faults := b.take()
		if slices.Sort(calls); !slices.Equal(calls, []string{"runner m.good", "runner test.panic", "runner test.slow"}) || len(faults) != 4 {
			t.Errorf("got %q, with the faults %q", calls, faults)
		}
		// The rule takes every tag, so a reaction to a fault would show here.
		time.Sleep(2 * time.Minute)
		if calls, faults = b.take(); !slices.Equal(calls, []string{"runner m.last"}) || len(faults) != 1 || !hasPrefix(faults, "slow") {
			t.Errorf("later got %q, with the faults %q", calls, faults)
		}
	})
}

func TestARunnerIsNotWaitedForAndItsFailureIsAFault(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBed(t, "reactor: [{t: [r.sls]}]", "r.sls", "a: runner.test.fail_later\nb: runner.m.next")
		b.publish("t", value.None{})
		if calls, faults := b.take(); len(calls) != 2 || len(faults) != 0 {
			t.Errorf("got %q, with the faults %q", calls, faults)
		}
		time.Sleep(2 * time.Minute)
		if _, faults := b.take(); len(faults) != 1 || !hasPrefix(faults, "failed") {
			t.Errorf("later got the faults %q", faults)
		}
	})
}

func TestALoopEnds(t *testing.T) {
	for name, c := range map[string]struct {
		tags []string
		user string
	}{
		"at once":       {[]string{"salt/job/JID/new"}, "reactor"},
		"branching":     {[]string{"salt/job/JID/ret/a", "salt/job/JID/ret/b", "salt/job/JID/ret/c"}, "reactor"},
		"by event.send": {[]string{"again"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := newBed(t, oneRule, "r/main.sls", "a: {local.m.f: [tgt: '*']}")
				b.onJob = func(id jobs.ID, _ *api.Submission) {
					announce := func() {
						for _, tag := range c.tags {
							b.bus.Publish(strings.Replace(tag, "JID", string(id), 1), 0, func() *value.Map { return value.NewMap().Set("jid", value.Text(id)).Set("user", value.Text(c.user)) })
						}
					}
					if c.user == "" {
						time.AfterFunc(time.Second, announce)
					} else {
						announce()
					}
					time.Sleep(time.Millisecond)
				}
				b.publish("t", value.None{})
				time.Sleep(time.Hour)
				if calls, faults := b.take(); len(calls) != 1+maxRepeats || !hasPrefix(faults, "loop") {
					t.Errorf("got %d calls, and the faults %q", len(calls), faults)
				}
			})
		})
	}
}

func TestAFloodIsLimitedAndStarvesNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBed(t, oneRule, "r/main.sls", "a: {local.m.f: [tgt: {{ data.data.x }}]}")
		for range laneBurst + laneEvents + 50 {
			b.publish("salt/minion/throttledLog/start", value.Text("throttledLog"))
			synctest.Wait()
		}
		if calls, _ := b.take(); len(calls) != laneBurst {
			t.Errorf("%d reactions started at once", len(calls))
		}
		b.publish("salt/minion/quiet/start", value.Text("quiet"))
		b.expect("quiet m.f")

		time.Sleep(10*time.Second + time.Millisecond)
		if calls, faults := b.take(); len(calls) != 10*laneRate || len(faults) != 1 || !hasPrefix(faults, "dropped throttledLog: 50 events") {
			t.Errorf("in 10 s got %d reactions, and the faults %q", len(calls), faults)
		}
	})
}

func TestAWholeFleetStartsAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBed(t, oneRule, "r/main.sls", "a: {local.m.f: [tgt: {{ data.data.x }}]}")
		b.onJob = func(jobs.ID, *api.Submission) { time.Sleep(5 * time.Millisecond) }
		const minions = 9000
		for n := range minions {
			b.publish(fmt.Sprintf("salt/minion/m%d/start", n), value.Text(fmt.Sprint("m", n)))
		}
		time.Sleep(6 * time.Second)
		calls, faults := b.take()
		if slices.Sort(calls); len(calls) != minions || len(slices.Compact(calls)) != minions || faults != nil {
			t.Errorf("got %d reactions, and the faults %q", len(calls), faults)
		}
	})
}

func TestFaultsBeyondABurstAreCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBed(t, oneRule, "r/main.sls", "{{ nothing }}")
		for range faultBurst + 7 {
			b.publish("t", value.None{})
		}
		time.Sleep(2 * tidyInterval)
		if _, faults := b.take(); len(faults) != faultBurst+1 || !hasPrefix(faults, "failed : 7 more faults") {
			t.Errorf("the faults are %q", faults)
		}
	})
}

func TestACrowdedRuleKeepsRoomForQuietSendersAndIsBounded(t *testing.T) {
	crowded := newRule(config.ReactorRule{})
	for n := range ruleEvents {
		crowded.add(fmt.Sprint("throttledLog", n%100), events.Event{})
	}
	if _, taken := crowded.add("quiet", events.Event{}); !taken || crowded.waiting != ruleEvents/2+1 {
		t.Errorf("%d events wait, or there is no room for a quiet sender", crowded.waiting)
	}
	for n := range ruleEvents {
		crowded.add(fmt.Sprint(n), events.Event{})
	}
	if faults, _ := crowded.tidy(); crowded.waiting != ruleEvents || len(faults) != 1 || faults[0].count != ruleEvents+1 {
		t.Errorf("%d events wait, and the faults are %v", crowded.waiting, faults)
	}
}

func TestAStopFinishesTheEventsThatWereTaken(t *testing.T) {
	for _, c := range []struct {
		events, calls int
		log           string
	}{{20, 20, ""}, {40, 29, `"events":11`}} {
		synctest.Test(t, func(t *testing.T) {
			b := newBed(t, oneRule, "r/main.sls", "a: {local.m.f: [tgt: lb]}")
			b.onJob = func(jobs.ID, *api.Submission) { time.Sleep(101 * time.Millisecond) }
			for range c.events {
				b.publish("t", value.None{})
			}
			b.stop()
			time.Sleep(time.Second)
			// The call that was cut short has started, and is counted all the same.
			calls, _ := b.take()
			if log := b.log.String(); len(calls) != min(c.calls+1, c.events) || !strings.Contains(log, c.log) || c.log == "" && log != "" {
				t.Errorf("%d events gave %d calls, and the log %s", c.events, len(calls), log)
			}
		})
	}
}
