//go:build unix

package schedule_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"brine/internal/api"
	"brine/jobs"
	"brine/test/rig"
)

var bin string

func TestMain(m *testing.M) { os.Exit(rig.Main(&bin, m.Run)) }

func newFleet(t *testing.T, tree map[string]string, config ...string) *rig.Fleet {
	t.Parallel()
	f := rig.New(t, bin, append(config, "auto_accept: true", "pillar_roots: {base: [pillar]}", "file_roots: {base: [states]}")...)
	for name, content := range tree {
		rig.WriteFile(t, filepath.Join(f.Master.Dir, name), strings.ReplaceAll(content, "DIR", f.Dir))
	}
	f.Master.Start()
	return f
}

func listed(f *rig.Fleet, name string) (found []api.Job) {
	for _, job := range rig.Decode[[]api.Job](f.T, f.MustCtl("job", "list", "-n", "1000", "--out=json")) {
		if job.User == "schedule:"+name {
			found = append(found, job)
		}
	}
	return found
}

func want(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if absent, isAbsent := strings.CutPrefix(part, "!"); strings.Contains(text, absent) == isAbsent {
			t.Fatalf("want %q in:\n%s", part, text)
		}
	}
}

func TestEntriesRunThroughAnOutageAndARestart(t *testing.T) {
	f := newFleet(t, map[string]string{
		"pillar/top.sls": "base: {'*': [data]}",
		"pillar/data.sls": "other: not-for-disk\nschedule:\n" +
			"  beat: {function: cmd.run, args: ['echo hunter2 >> DIR/beat'], seconds: 1, metadata: {team: web}}\n" +
			"  wrong: {function: test.ping, seconds: 1, returner: mysql}",
	})
	m := f.NewMinion("web1")
	f.Enrol(m)
	events := f.BeginCtl("events", "--out=jsonl")
	beat, added := filepath.Join(f.Dir, "beat"), filepath.Join(f.Dir, "added")
	want(t, f.MustCtl("web1", "schedule.add", "mine", "function=cmd.run", "seconds=1",
		`job_args=["echo $WORD >> `+added+`"]`, "job_kwargs={env: {WORD: hunter2}}"), "Added job: mine to schedule.")
	rig.Until(t, "the event of the pillar's entry", func() bool {
		return strings.Contains(strings.ReplaceAll(events.Stdout(), " ", ""), `"metadata":{"team":"web"},"schedule":"beat"`)
	})
	want(t, f.MustCtl("web1", "schedule.list"), "mine:", "beat:", "returner is not supported", "<hidden>")
	want(t, events.Stdout()+f.MustCtl("job", "list", "--out=json")+m.Log()+f.Master.Log(), "!hunter2")

	f.Master.Stop()
	m.Stop()
	away := jobs.NextID("", time.Now())
	beats, adds := len(rig.Lines(beat)), len(rig.Lines(added))
	m.Start()
	rig.Until(t, "runs without a master", func() bool { return len(rig.Lines(beat)) > beats && len(rig.Lines(added)) > adds })
	want(t, rig.Run(t, f.Program("minion"), "call", "-c", m.Dir, "schedule.disable").Stdout, "Disabled schedule")
	m.Stop()
	saved, _ := os.ReadFile(m.State("schedule"))
	want(t, string(saved), "beat", "!not-for-disk")
	want(t, rig.Lines(added)[0], "hunter2")

	f.Master.Start()
	m.Start()
	rig.Until(t, "a job for each run", func() bool {
		return len(listed(f, "beat")) >= len(rig.Lines(beat)) && len(listed(f, "mine")) >= len(rig.Lines(added))
	})
	if last := listed(f, "mine")[0]; last.JID < away || last.Origin != "web1" || last.States[jobs.Succeeded] != 1 {
		t.Fatalf("the last run is %+v", last)
	}
	f.AwaitConnected("web1", true)
	want(t, f.MustCtl("web1", "schedule.is_enabled"), "False")
	rig.WriteFile(t, filepath.Join(f.Master.Dir, "pillar/data.sls"), "other: 1")
	f.MustCtl("web1", "saltutil.refresh_pillar")
	want(t, f.MustCtl("web1", "schedule.list"), "mine:", "!beat:")
}

func TestFunctionsAndStates(t *testing.T) {
	f := newFleet(t, map[string]string{
		"states/on.sls":  "nightly:\n  schedule.present:\n    - function: test.echo\n    - job_args: ['007']\n    - cron: '0 3 29 2 *'\n    - splay: {start: 0, end: 0}",
		"states/off.sls": "nightly: schedule.absent",
	}, "schedule: {up: {function: manage.up, hours: 1}}")
	want(t, f.Master.Log(), "schedule has no effect")
	m := f.NewMinion("web1", "schedule: {typo: {function: test.pnig, days: 1}}")
	f.Enrol(m)
	for _, step := range []struct {
		command string
		status  int
		want    []string
	}{
		{"schedule.list return_yaml=False", 0, []string{"The nearest function is test.ping"}},
		{"state.apply on test=True", 0, []string{`"result": null`, `"nightly": "added"`}},
		{"state.apply on", 0, []string{`"nightly": "added"`}},
		{"state.apply on", 0, []string{`"changes": {}`}},
		{"schedule.show_next_fire_time nightly", 0, []string{"-02-29T03:00:00"}},
		{"schedule.disable_job nightly", 0, []string{`"nightly": "disabled"`}},
		{"schedule.list show_disabled=False", 0, []string{"typo", "!nightly"}},
		{"schedule.run_job nightly", 1, []string{"is disabled"}},
		{"state.apply on", 0, []string{`"enabled": false`, `"enabled": true`}},
		{"schedule.run_job nightly", 0, nil},
		{"schedule.add nightly function=test.ping hours=1", 1, []string{"already exists"}},
		{"schedule.add x function=test.ping hours=1 returner=mysql", 1, []string{"returner is not supported"}},
		{"schedule.add x function=test.echo hours=1", 1, []string{"text"}},
		{"schedule.add x function=test.ping when=17:00 timezone=UTC persist=False", 0, nil},
		{"schedule.modify x once=2999-01-01T10:00:00", 0, []string{`"when": "17:00"`}},
		{"schedule.save", 0, nil},
		{"state.apply off", 0, []string{`"nightly": "removed"`}},
		{"state.apply off", 0, []string{`"changes": {}`}},
		{"schedule.purge", 0, []string{`"x": "removed"`, `"typo": "removed"`}},
		{"schedule.list", 0, []string{"schedule: {}"}},
		{"schedule.reload", 0, nil},
		{"schedule.list where=opts", 0, []string{"typo"}},
	} {
		result := f.Ctl(append([]string{"--out=json", "web1"}, strings.Fields(step.command)...)...)
		if result.Status != step.status {
			t.Fatalf("%s gave %+v", step.command, result)
		}
		want(t, result.Stdout, step.want...)
	}
	rig.Until(t, "the result of run_job", func() bool { return len(listed(f, "nightly")) == 1 })
	want(t, f.MustCtl("job", "show", listed(f, "nightly")[0].Key().String()), "schedule:nightly", "007")

	m.Configure("schedule: {fresh: {function: test.ping, days: 1, run_on_start: true}}")
	m.Signal(syscall.SIGHUP)
	rig.Until(t, "the entry of the reloaded configuration", func() bool { return len(listed(f, "fresh")) == 1 })
}

func TestStartupStates(t *testing.T) {
	note := func(word string) string { return "echo " + word + " >> DIR/{{ grains.id }}.runs: cmd.run" }
	f := newFleet(t, map[string]string{
		"states/top.sls": "base: {'*': [usual]}", "states/boot.sls": "base: {'*': [other]}",
		"states/usual.sls": note("usual"), "states/other.sls": note("other"),
		"states/loop.sls": note("loop") + "\nminion.restart: module.run",
	})
	runs := func(id string) string { return strings.Join(rig.Lines(filepath.Join(f.Dir, id+".runs")), " ") }
	looping := f.NewMinion("loop", "startup_states: sls", "sls_list: [loop]")
	f.Enrol(f.NewMinion("high", "startup_states: highstate"), f.NewMinion("top", "startup_states: top", "top_file: boot.sls"))
	looping.Start()
	looping.AwaitLog("see whether it restarts the minion")
	rig.Until(t, "the runs to be listed", func() bool { return len(listed(f, "__startup_states")) == 7 })

	f.Master.Stop()
	f.Master.Start()
	f.AwaitConnected("high", true)
	f.MustCtl("high", "state.apply", "other", "queue=True")
	if got := runs("high") + ", " + runs("top") + ", " + runs("loop"); got != "usual other, other, loop loop loop loop loop" {
		t.Fatalf("ran %s", got)
	}
}

func TestTheFetchAtTheStartServesTheMine(t *testing.T) {
	f := newFleet(t, map[string]string{"pillar/top.sls": "base: {'*': [data]}", "pillar/data.sls": "mine_functions: {test.echo: [mined]}"})
	f.Enrol(f.NewMinion("web1"))
	rig.Until(t, "the pillar's function in the mine", func() bool { return strings.Contains(f.MustCtl("web1", "mine.get", "*", "test.echo"), "mined") })
}

func TestARejectedMinionGivesUpItsPillarUntilItIsAcceptedAgain(t *testing.T) {
	f := newFleet(t, map[string]string{
		"pillar/top.sls": "base: {'*': [data]}",
		"pillar/data.sls": "word: hunter2\nschedule:\n" +
			"  beat: {function: cmd.run, args: ['echo beat >> DIR/beat'], seconds: 1}",
	})
	m, beat := f.NewMinion("web1"), filepath.Join(f.Dir, "beat")
	call := func(words ...string) *rig.Command {
		return rig.Begin(t, "", append([]string{f.Program("minion"), "call", "-c", m.Dir}, words...)...)
	}
	f.Enrol(m)
	f.MustCtl("web1", "saltutil.refresh_pillar")
	want(t, call("schedule.list").Wait().Stdout, "beat")

	f.MustCtl("key", "reject", "-y", "--include-accepted", "web1")
	m.AwaitLog("the master has rejected this key")
	want(t, call("schedule.list").Wait().Stdout, "!beat")
	want(t, strings.Join(rig.Lines(m.State("schedule")), ""), "!beat")
	// It has to wait for the master, and so gets the word that is set meanwhile.
	asking := call("pillar.get", "word")
	want(t, call("test.echo", "later").Wait().Stdout, "later")
	data := filepath.Join(f.Master.Dir, "pillar/data.sls")
	rig.WriteFile(t, data, strings.Replace(strings.Join(rig.Lines(data), "\n"), "hunter2", "rotated", 1))

	runs := len(rig.Lines(beat))
	f.MustCtl("key", "accept", "-y", "--include-rejected", "web1")
	want(t, asking.Wait().Stdout, "rotated")
	rig.Until(t, "the entry runs again", func() bool { return len(rig.Lines(beat)) > runs })
}
