package jobs

import (
	"math"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestBadPlansAreRefused(t *testing.T) {
	plans := []Rollout{{}, {MaxFailures: "1"}, {Canary: -1}, {Size: "1", Wait: -1}, {Size: "1", Wait: MaxWait + 1}, {Size: "1", MaxFailures: "x"}}
	for _, size := range []Amount{"0", "0%", "-1", "1.5", "101%", "%", "1e2", "0x10", "1_0", "NaN", "Inf%", " 1", "99999999999"} {
		plans = append(plans, Rollout{Size: size})
	}
	for _, plan := range plans {
		if plan.Validate() == nil {
			t.Errorf("%+v was taken", plan)
		}
	}
}

func TestAShareRoundsUpForSizeAndDownForFailures(t *testing.T) {
	for _, c := range []struct {
		share              Amount
		total, size, borne int
	}{
		{"25%", 10, 3, 2}, {"1%", 3, 1, 0}, {"100%", 7, 7, 7}, {"7%", 100, 7, 7},
		// In floating point these come to a little more, and a little less, than the whole number.
		{"1.1%", 3000, 33, 33}, {"4.1%", 3000, 123, 123},
	} {
		plan := Rollout{Size: c.share, MaxFailures: c.share}
		if room := plan.Room(Progress{Total: c.total, Waiting: c.total}, 0); room != c.size {
			t.Errorf("%s of %d starts %d", c.share, c.total, room)
		}
		if plan.Stopped(Progress{Total: c.total, Failures: c.borne}) != "" || plan.Stopped(Progress{Total: c.total, Failures: c.borne + 1}) == "" {
			t.Errorf("%s of %d does not bear exactly %d failures", c.share, c.total, c.borne)
		}
	}
}

func TestARolloutKeepsItsRulesAndEnds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		total, size := rapid.IntRange(1, 12).Draw(t, "total"), rapid.IntRange(1, 14).Draw(t, "size")
		borne := rapid.IntRange(0, 12).Draw(t, "borne")
		plan := Rollout{Size: Amount(strconv.Itoa(size)), MaxFailures: Amount(strconv.Itoa(borne)), Canary: rapid.IntRange(0, 14).Draw(t, "canary")}
		var progress Progress
		waiting, sent := Delivery{State: Queued}, Delivery{State: Sent, StartBy: time.Unix(1, 0)}
		move := func(from, to Delivery) {
			progress.Count(from, -1)
			progress.Count(to, +1)
		}
		for range total {
			progress.Count(waiting, +1)
		}
		succeeded, failed, active := 0, 0, 0
		for progress.Waiting > 0 {
			mustStop := failed > borne || failed > 0 && succeeded < plan.Canary
			if why := plan.Stopped(progress); (why != "") != mustStop {
				t.Fatalf("at %+v, stopped: %q", progress, why)
			}
			if mustStop {
				return
			}
			for range plan.Room(progress, 0) {
				move(waiting, sent)
				active++
			}
			if active == 0 || active > size || succeeded < plan.Canary && succeeded+active > plan.Canary || progress.Waiting < 0 {
				t.Fatalf("at %+v", progress)
			}
			state := rapid.SampledFrom([]State{Succeeded, Succeeded, Expired, Failed, Lost, Interrupted, TimedOut, Cancelled}).Draw(t, "end")
			move(sent, Delivery{State: state})
			if active--; state == Succeeded {
				succeeded++
			} else if state != Expired {
				failed++
			}
		}
	})
}

func FuzzAmount(f *testing.F) {
	f.Add("10")
	f.Add("12.5%")
	f.Fuzz(func(t *testing.T, text string) {
		if number, err := Amount(text).Of(1000); err == nil && (math.IsNaN(number) || number < 0 || number > math.MaxInt32) {
			t.Errorf("%q is %v", text, number)
		}
	})
}
