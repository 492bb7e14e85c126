package schedule

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"brine/internal/value"
)

func TestAWrongEntryIsReportedAndStopsNoOther(t *testing.T) {
	for options, want := range map[string]string{
		"returner: mysql":                          "returner is not supported",
		"minuts: 5":                                "did you mean minutes",
		"seconds: 0":                               "a second or more",
		"seconds: -1":                              "seconds must be a number",
		"hours: .nan":                              "hours must be a number",
		"hours: 1, cron: '* * * * *'":              "hours and cron cannot be used together",
		"cron: '* * * *'":                          "five fields",
		"cron: '@every 1h'":                        "five fields",
		"cron: '0 0 30 2 *'":                       "never comes",
		"cron: 'TZ=UTC 0 0 * * *'":                 "use timezone",
		"when: 17:00":                              "in quotes",
		"when: []":                                 "from 1 to",
		"once: '17:00'":                            "date and time",
		"once: x, once_fmt: '%j'":                  "once_fmt",
		"timezone: Mars/Olympus":                   "not known",
		"splay: {start: 5, end: 1}":                "splay must be",
		"maxrunning: 0":                            "maxrunning must be",
		"range: {start: 8am}":                      "start and end",
		"range: {start: 8am, end: '2030-01-01'}":   "of one kind",
		"skip_during_range: 5":                     "start and end",
		"until: Monday":                            "use range",
		"args: hunter2":                            "args must be a list",
		"args: [1], job_args: [2]":                 "give one",
		"kwargs: {1: hunter2}":                     "JSON",
		"return_job: nocache":                      "True or False",
		"name: \"a\\nb\"":                          "control characters",
		"args: [" + strings.Repeat("x", 3e5) + "]": "an entry may take",
	} {
		onHost(t, "a: {function: t.ping, "+options+"}\nb: {function: t.ping, hours: 1}\n__mine_interval: {function: mine.update, minutes: 1}", func(h *host) {
			pass(time.Hour)
			h.want("b@1h0m0s")
			h.wantLog(want)
			entries, _, _ := h.List()
			if fault, _ := entries[0].Options.Get("error"); fault == nil || !strings.Contains(value.Str(fault), want) || strings.Contains(h.log.String(), "hunter2") {
				t.Errorf("{%.60s} is listed with %v, and logged as %s", options, fault, &h.log)
			}
		})
	}
}

func TestEntriesThatSaltWroteOrTakesAreRun(t *testing.T) {
	for _, options := range []string{
		"function: t.ping, enabled: true, jid_include: true, maxrunning: 1, name: a, run: true, splay: null",
		"function: t.ping, run: false, _skip_reason: in_skip_range, persist: true",
		"fun: t.ping", "func: t.ping",
	} {
		onHost(t, "a: {hours: 1, "+options+"}", func(h *host) {
			pass(time.Hour)
			h.want("a@1h0m0s")
		})
	}
}

func TestChoicesSurviveARestart(t *testing.T) {
	onHost(t, "conf: {function: t.ping, minutes: 50}", func(h *host) {
		h.must(h.Add("kept", yaml(t, "{function: t.ping, hours: 1}"), persist))
		h.must(h.Add("brief", yaml(t, "{function: t.ping, minutes: 1}"), How{}))
		h.must(h.Add("tried", yaml(t, "{function: t.ping, minutes: 1}"), How{Test: true, Persist: true}))
		h.must(h.Enable("conf", false, persist))
		h.restart(0)
		pass(time.Hour)
		h.want("kept@1h0m0s")
		if info, err := os.Stat(h.path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Fatalf("the file is %v, %v", info, err)
		}
		if err := h.RunNow("conf", false); !errors.Is(err, ErrDisabled) {
			t.Fatal(err)
		}
		h.must(h.RunNow("conf", true))
		h.want("conf@1h0m0s")

		h.must(h.EnableAll(false, How{}))
		h.must(h.Save())
		h.restart(0)
		pass(5 * time.Hour)
		h.must(h.EnableAll(true, persist))
		h.must(h.Enable("conf", true, persist))
		pass(time.Hour)
		h.want("conf@6h50m0s", "kept@7h0m0s")

		for _, name := range []string{"kept", "conf"} {
			if configured, err := h.Delete(name, persist); err != nil || configured != (name == "conf") {
				t.Fatal(name, configured, err)
			}
		}
		pass(time.Hour)
		h.restart(0)
		pass(time.Hour)
		h.want("conf@8h50m0s")
	})
}

func TestModifyKeepsTheRhythmAndHidesSecrets(t *testing.T) {
	onHost(t, one("hours: 1"), func(h *host) {
		pass(30 * time.Minute)
		next := yaml(t, "{hours: 1, job_kwargs: {user: bob, db: {password: hunter2}}}")
		_, after, err := h.Modify("a", next, persist)
		entries, _, _ := h.List()
		if shown := value.Repr(value.NewList(after, entries[0].Options)); err != nil || strings.Contains(shown, "hunter2") || !strings.Contains(shown, "bob") {
			t.Fatal(shown, err)
		}
		if _, after, err = h.Modify("a", next, persist); after != nil || err != nil {
			t.Fatal("the same options were a change:", after, err)
		}
		if _, _, err = h.Modify("a", yaml(t, "{splay: 5}"), persist); err == nil {
			t.Fatal("the entry lost its times")
		}
		pass(30 * time.Minute)
		h.want("a@1h0m0s")
	})
}

func TestSettingsForEveryEntry(t *testing.T) {
	onHost(t, one("hours: 1")+"\nsplay: {start: 5, end: 5}\nskip_during_range: {start: 2am, end: 3am}", func(h *host) {
		pass(190 * time.Minute)
		h.want("a@1h0m5s", "a@3h0m15s")
		for _, off := range []string{"false", "'no'"} {
			h.must(h.Configure(yaml(t, one("hours: 1")+"\nenabled: "+off)))
			pass(2 * time.Hour)
			h.want()
		}
	})
}

func TestThePillarIsFetchedOnceAndItsEntriesAreKept(t *testing.T) {
	onHost(t, "", func(h *host) {
		h.Attached(time.Minute)
		h.Attached(time.Minute)
		pass(time.Hour)
		h.with(func() {
			if h.fetches < 7 || h.fetches > 10 {
				t.Errorf("an hour of failures had %d fetches", h.fetches)
			}
			h.fetches, h.served = 0, one("cron: '0 5 * * *'")
		})
		pass(time.Hour)
		h.Attached(time.Minute)
		pass(time.Hour)
		if h.fetches != 1 {
			t.Fatalf("%d fetches", h.fetches)
		}
		h.restart(0)
		pass(2 * time.Hour)
		h.want("a@5h0m0s")
		if _, err := h.Delete("a", persist); !errors.Is(err, errInPillar) {
			t.Fatal(err)
		}
		h.Attached(time.Minute)
		h.SetPillar(nil)
		pass(day)
		h.want()
		if data, _ := os.ReadFile(h.path); h.fetches != 1 || strings.Contains(string(data), "t.ping") {
			t.Fatalf("%d fetches, and the file has %q", h.fetches, data)
		}
	})
}

func TestAFileThatCannotBeReadIsLeftAlone(t *testing.T) {
	for content, want := range map[string]string{"\x81\xa6format\x02": "has format 2", "\xdd\xff\xff\xff\xff": "damaged"} {
		onHost(t, "", func(h *host) {
			h.must(os.WriteFile(h.path, []byte(content), 0o600))
			h.config = one("hours: 1")
			h.restart(0)
			pass(time.Hour)
			h.want()
			h.SetPillar(yaml(t, one("hours: 1")))
			err := h.EnableAll(true, persist)
			if data, _ := os.ReadFile(h.path); err == nil || !strings.Contains(err.Error(), want) || string(data) != content {
				t.Fatalf("%v, and the file has %q", err, data)
			}
			h.must(os.Remove(h.path))
			h.must(h.Configure(yaml(t, h.config)))
			pass(time.Hour)
			h.want("a@2h0m0s")
		})
	}
}

func TestItGoesOnWhenItCannotSave(t *testing.T) {
	onHost(t, one("hours: 1"), func(h *host) {
		h.must(os.RemoveAll(filepath.Dir(h.path)))
		pass(time.Hour)
		if err := h.Enable("a", false, persist); err == nil || !strings.Contains(err.Error(), "in force") {
			t.Fatal(err)
		}
		pass(time.Hour)
		h.want("a@1h0m0s")
	})
}
