package schedule

import (
	"os"
	"strings"
	"testing"
	"time"

	"brine/jobs"
)

func one(options string) string { return "a: {function: t.ping, timezone: UTC, " + options + "}" }

func TestTimes(t *testing.T) {
	for options, want := range map[string]string{
		"hours: 20, minutes: 30":                                          "20h30m0s 41h0m0s 61h30m0s",
		"seconds: '172800', run_on_start: true":                           "0s 48h0m0s",
		"days: 1, splay: {start: 60, end: 60}":                            "24h1m0s 48h2m0s",
		"hours: 1, enabled: false, run_on_start: true":                    "",
		"cron: '0 3 3 * 0'":                                               "27h0m0s 51h0m0s",
		"when: '5:00pm'":                                                  "17h0m0s 41h0m0s 65h0m0s",
		"when: ['Monday 5 am', 'sat 13:00', 'Jan 2, 2000']":               "13h0m0s 24h0m0s 53h0m0s",
		"once: 2000-01-02T01:00:00":                                       "25h0m0s",
		"once: '2000-01-02T01:00:00+02:00'":                               "23h0m0s",
		"once: '02.01.00 01:00pm', once_fmt: '%d.%m.%y %I:%M%p'":          "37h0m0s",
		"once: '1999-12-31T23:59:00'":                                     "",
		"hours: 9, range: {start: 8am, end: '12:00'}":                     "9h0m0s 36h0m0s",
		"hours: 9, range: {start: 9pm, end: 4am}":                         "27h0m0s 45h0m0s",
		"hours: 9, range: {start: 4am, end: 8pm, invert: true}":           "27h0m0s 45h0m0s",
		"hours: 9, skip_during_range: {start: Saturday, end: Monday 1am}": "54h0m0s 63h0m0s",
		"hours: 9, after: '2000-01-02', until: '1/3/2000 6:00am'":         "27h0m0s 36h0m0s 45h0m0s",
	} {
		t.Run(options, func(t *testing.T) {
			t.Parallel()
			onHost(t, one(options), func(h *host) {
				pass(70 * time.Hour)
				if got := strings.ReplaceAll(strings.Join(h.takeRuns(), " "), "a@", ""); got != want {
					t.Fatalf("ran at %q, want %q\n%s", got, want, &h.log)
				}
			})
		})
	}
}

func TestSplayVariesWithinItsBoundsAndSurvivesARestart(t *testing.T) {
	onHost(t, one("cron: '@hourly', splay: {start: 100, end: 200}"), func(h *host) {
		first, _ := h.NextRun("a")
		h.restart(time.Hour + time.Minute)
		if again, _ := h.NextRun("a"); !again.Equal(first) {
			t.Fatalf("the next run moved from %v to %v", first, again)
		}
		pass(20*time.Hour - 2*time.Minute)
		delays := map[time.Duration]bool{}
		for _, run := range h.takeRuns() {
			at, _ := time.ParseDuration(strings.TrimPrefix(run, "a@"))
			if delays[at%time.Hour] = true; at%time.Hour < 100*time.Second || at%time.Hour > 200*time.Second {
				t.Errorf("ran at %v", at)
			}
		}
		if len(delays) != 20 {
			t.Fatalf("20 runs had the delays %v", delays)
		}
	})
}

func TestOverdueRunsWaitOutTheirSplay(t *testing.T) {
	onHost(t, one("hours: 1, splay: {start: 90, end: 90}"), func(h *host) {
		h.restart(5 * time.Hour)
		pass(10 * time.Minute)
		h.want("a@5h1m30s")
	})
}

func TestMaxRunning(t *testing.T) {
	for options, want := range map[string]int{"": 2, ", maxrunning: 2": 3, ", jid_include: false": 4} {
		onHost(t, "a: {function: t.slow, minutes: 10"+options+"}", func(h *host) {
			pass(45 * time.Minute)
			if runs := h.takeRuns(); len(runs) != want {
				t.Errorf("with %q it ran %q", options, runs)
			}
		})
	}
}

func TestRestarts(t *testing.T) {
	onHost(t, one("hours: 1"), func(h *host) {
		for range 7 {
			pass(19 * time.Minute)
			h.restart(0)
		}
		h.want("a@1h0m0s", "a@2h0m0s")
		h.restart(10 * time.Hour)
		pass(time.Hour)
		h.want("a@12h13m0s", "a@13h13m0s")
	})
	onHost(t, one("cron: '0 3 * * *'"), func(h *host) {
		pass(3 * time.Hour)
		h.restart(0)
		h.restart(time.Second)
		h.want("a@3h0m0s")
		h.restart(24*time.Hour + 30*time.Minute)
		h.want("a@27h30m1s")
		h.restart(25 * time.Hour)
		h.want()
		h.wantLog("missed by over an hour")
		pass(24 * time.Hour)
		h.want("a@75h0m0s")
	})
}

func TestARunThatIsDueDuringARestartIsLeftToTheNextProcess(t *testing.T) {
	onHost(t, one("cron: '0 3 * * *'"), func(h *host) {
		h.with(func() { h.leaving = true })
		pass(3*time.Hour + time.Minute)
		h.want()
		h.Close()
		h.leaving = false
		h.start()
		h.want("a@3h1m0s")
	})
}

func TestClockSteps(t *testing.T) {
	const year = 365 * day
	for _, c := range []struct {
		options string
		step    time.Duration
		want    string
	}{
		{"hours: 1", -year, "1h0m0s 2h0m0s 3h0m0s"},
		{"hours: 1", -20 * time.Minute, "1h0m0s 2h0m0s 3h0m0s"},
		{"hours: 1", year, "1h0m0s 1h30m30s 2h30m30s"},
		{"cron: '0 * * * *'", -year, "1h0m0s 2h0m0s 3h0m0s"},
		{"cron: '0 * * * *'", -40 * time.Minute, "1h0m0s 2h40m0s"},
		{"cron: '0 * * * *'", year, "1h0m0s 1h30m30s 2h0m0s 3h0m0s"},
		{"cron: '0 1,2 * * *'", 40 * time.Minute, "1h0m0s 1h30m30s"},
		{"once: '2000-01-01T01:00:00'", -time.Hour, "1h0m0s"},
	} {
		onHost(t, one(c.options), func(h *host) {
			pass(90 * time.Minute)
			h.step(c.step)
			pass(100 * time.Minute)
			if got := strings.ReplaceAll(strings.Join(h.takeRuns(), " "), "a@", ""); got != c.want {
				t.Errorf("{%s} with a step of %v ran at %q, want %q", c.options, c.step, got, c.want)
			}
		})
	}
}

func TestAJobThatRestartsTheMinionCannotLoop(t *testing.T) {
	onHost(t, one("run_on_start: true"), func(h *host) {
		starts := func(count int, life time.Duration) (runs int) {
			h.takeRuns()
			for range count {
				pass(life)
				h.restart(0)
				h.Startup(jobs.Call{Function: "state.highstate"})
				h.Startup(jobs.Call{Function: "state.highstate"})
				runs += len(h.takeRuns())
			}
			return runs
		}
		if runs := starts(8, 2*time.Minute); runs != 2*8 {
			t.Fatalf("8 calm starts gave %d runs of the two jobs", runs)
		}
		if runs := starts(maxQuickStarts, time.Second); runs != 2*(maxQuickStarts-1) {
			t.Fatalf("quick starts gave %d runs of the two jobs", runs)
		}
		h.wantLog("see whether it restarts the minion")
		if runs := starts(1, time.Second); runs != 2 {
			t.Fatalf("the start after the loop gave %d runs of the two jobs", runs)
		}
	})
}

func TestNoScheduleCostsNothing(t *testing.T) {
	onHost(t, "", func(h *host) {
		h.Attached(0)
		if h.timer != nil || h.pillar.cancel != nil {
			t.Error("there is a timer")
		}
		h.SetPillar(nil)
		h.Close()
		if _, err := os.Stat(h.path); err == nil {
			t.Error("there is a file")
		}
	})
}
