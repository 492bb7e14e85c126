//go:build upgrade

package upgrade

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"brine/jobs"
	"brine/test/rig"
)

func TestMinionOpensTheOldStateFolder(t *testing.T) {
	t.Parallel()
	fleet := rig.New(t, last, newTree(t)...)
	fleet.Master.Start()
	minion := newMinion(fleet, last, "web1")
	fleet.Enrol(minion)
	// It works while the master is away.
	call := func(words ...string) string {
		t.Helper()
		result := command(t, minion, "call", append(words, "--out=json")...)
		expect(t, result, 0)
		return result.Stdout
	}

	call("grains.setval", "shelves", "[1, two]")
	call("saltutil.sync_all")
	call("schedule.add", "nightly", "function=test.echo", "job_args=[scheduled]", "hours=20")
	call("schedule.add", "paused", "function=test.ping", "hours=1")
	call("schedule.disable_job", "paused")
	call("--local", "mine.send", "word", "mine_function=test.echo", "kept-here")
	app := t.TempDir()
	call(archiveState(t, app, "first")...)
	kept := map[string]string{}
	for words, part := range map[string]string{
		"grains.item shelves":                  "two",
		"grains.item rack":                     "r7",
		"greet.hello":                          "hello",
		"saltutil.list_extmods":                "greet",
		"schedule.list":                        "paused",
		"schedule.show_next_fire_time nightly": "next_fire_time",
		"--local mine.get web1 word":           "kept-here",
		"--local key.finger":                   ":",
	} {
		kept[words] = call(strings.Fields(words)...)
		contains(t, kept[words], part)
	}

	small, large, cutShort := newGate(t), newGate(t), newGate(t)
	smallJob := fleet.Async("web1", "cmd.run", small.command())
	largeJob := fleet.Async("web1", "cmd.run", large.command()+"; "+largeCommand)
	openJob := fleet.Async("web1", "cmd.run", cutShort.command())
	for _, jid := range []string{smallJob, largeJob, openJob} {
		fleet.AwaitState(jid, "web1", jobs.Running)
	}
	fleet.Master.Stop()
	small.open()
	large.open()
	rig.Until(t, "two jobs have ended", func() bool {
		running := call("saltutil.running")
		return strings.Contains(running, openJob) && !strings.Contains(running, smallJob) &&
			!strings.Contains(running, largeJob)
	})
	call("event.send", "note/1")
	call("event.send", "note/2")
	call("cmd.run", "echo while-away")
	minion.Kill()

	use(today, minion)
	expect(t, command(t, minion, "check"), 0)
	expectAStrangerIsRefused(t, minion)
	for words, before := range kept {
		expectKept(t, words, rig.Decode[any](t, call(strings.Fields(words)...)), rig.Decode[any](t, before))
	}
	call("event.send", "note/3")
	minion.Stop()

	minion.Configure()
	startTodaysMaster(t, fleet)
	minion.Start()
	small.finish(fleet, smallJob, "web1")
	largeResult := fleet.AwaitState(largeJob, "web1", jobs.Succeeded).Text()
	equal(t, "the large result", largeResult, gateOutput+"\n"+largeOutput())
	fleet.AwaitState(openJob, "web1", jobs.Interrupted)
	var tags []string
	for line := range strings.Lines(awaitEvents(fleet, "note/*", 3)) {
		if tag := rig.Decode[struct{ Tag string }](t, line).Tag; strings.HasPrefix(tag, "note/") {
			tags = append(tags, tag)
		}
	}
	equal(t, "the events", strings.Join(tags, " "), "note/1 note/2 note/3")
	// Only the record tells the state that the files in place are another archive's.
	call(archiveState(t, app, "second")...)
	equal(t, "the extracted file", readFile(t, filepath.Join(app, "app", "readme")), "second")
	answer(fleet, "web1", "schedule.run_job", "nightly")
	rig.Until(t, "the master has the minion's own jobs", func() bool {
		listed := fleet.MustCtl("job", "list", "-n", "1000", "--out=json")
		return strings.Contains(listed, "while-away") && strings.Contains(listed, "schedule:nightly")
	})
	large.expectRuns("web1")
	cutShort.expectRuns("web1")
}

// archiveState makes an archive of app/readme, and returns the words of a state that extracts it to a folder.
func archiveState(t *testing.T, folder, readme string) []string {
	dir := t.TempDir()
	rig.WriteFile(t, filepath.Join(dir, "app", "readme"), readme)
	archive := filepath.Join(dir, "app.tar")
	expect(t, rig.Run(t, "tar", "-cf", archive, "-C", dir, "app"), 0)
	return []string{"state.single", "archive.extracted", folder, "source=" + archive,
		"source_hash=" + hashOf(t, archive), "source_hash_update=True"}
}

// expectAStrangerIsRefused starts the minion with a master that would take any key, but is not the one that it pinned.
func expectAStrangerIsRefused(t *testing.T, minion *rig.Daemon) {
	stranger := rig.New(t, today, "auto_accept: true")
	stranger.Master.Start()
	minion.Configure(fmt.Sprint("master_port: ", stranger.RetPort))
	earlier := len(minion.Log())
	minion.Start()
	rig.Until(t, "the minion refuses the stranger", func() bool {
		return strings.Contains(minion.Log()[earlier:], "master.finger")
	})
	equal(t, "its key at the stranger", stranger.KeyState(minion.Name), "")
}
