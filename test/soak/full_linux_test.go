package soak

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"brine/internal/api"
	"brine/jobs"
	"brine/test/rig"
)

// maxToFill bounds the jobs that fit in the free pages of a database.
const maxToFill = 200

func TestFullDiskOnTheMinion(t *testing.T) {
	onEachDisk(t, func(t *testing.T, mount func(*rig.Daemon) disk) {
		fleet := rig.New(t, bin, "auto_accept: true")
		minion, client := newMinion(fleet, "web1"), fleet.Client()
		disk := mount(minion)
		fleet.Master.Start()
		fleet.Enrol(minion)
		begin := func(mark, rest string) string {
			jid := mustSubmit(t, client, patient(marking("web1", mark, rest)))
			awaitMark(t, minion, mark)
			return string(jid)
		}
		// overflow returns a running job that is only in the journal in memory.
		overflow := func(round int) (jid string) {
			disk.fill()
			for i := 0; strings.Count(minion.Log(), "cannot write the journal") < round; i++ {
				if i == maxToFill {
					t.Fatal("the minion does not say that its disk is full")
				}
				jid = begin(fmt.Sprint("overflow", round, "-", i), whileMinionLives)
			}
			return jid
		}

		before := begin("before", whileMinionLives)
		saved := overflow(1)
		if answer := fleet.AwaitState(begin("full", "echo still works"), "web1", jobs.Succeeded); answer.Text() != "still works" {
			t.Errorf("on a full disk a job returned %s", answer.Return)
		}
		disk.free()
		minion.AwaitLog("the journal is on disk again")

		unsaved := overflow(2)
		minion.Kill()
		// The next process would take over a job whose command it found, with or without the journal.
		if err := os.RemoveAll(minion.State("processes")); err != nil {
			t.Fatal(err)
		}
		minion.Start()
		fleet.AwaitState(before, "web1", jobs.Interrupted)
		fleet.AwaitState(saved, "web1", jobs.Interrupted)
		fleet.AwaitState(unsaved, "web1", jobs.Lost)
		disk.free()
		fleet.AwaitState(begin("after", "true"), "web1", jobs.Succeeded)
		wantEachRanOnce(t, minion)
	})
}

func TestFullDiskOnTheMaster(t *testing.T) {
	onEachDisk(t, func(t *testing.T, mount func(*rig.Daemon) disk) {
		fleet := rig.New(t, bin, "auto_accept: true")
		minion, client := newMinion(fleet, "web1", "log_level: debug"), fleet.Client()
		disk := mount(fleet.Master)
		fleet.Master.Start()
		fleet.Enrol(minion)
		const resultSize = 1 << 20
		gated := fmt.Sprintf(`until [ -e "$MARKS.go" ]; do kill -0 $PPID || exit; sleep 0.1; done; yes x | head -c %d`, resultSize)
		running := string(mustSubmit(t, client, marking("web1", "running", gated)))
		fleet.AwaitState(running, "web1", jobs.Running)

		disk.fill()
		var accepted []jobs.ID
		var refused api.Submission
		for {
			refused = marking("web1", fmt.Sprint("job", len(accepted)), "#"+strings.Repeat("x", 20_000))
			jid, err := submit(t.Context(), client, refused)
			if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Code == api.CodeUnavailable {
				break
			}
			if accepted = append(accepted, jid); err != nil || len(accepted) > maxToFill {
				t.Fatalf("after %d jobs: %v", len(accepted), err)
			}
		}
		result := fleet.Ctl("web1", "test.echo", strings.Repeat("x", 100_000))
		if result.Status == 0 || !strings.Contains(result.Stderr, "cannot write to its store") || !strings.Contains(result.Stderr, "store.db") {
			t.Errorf("ctl exited with %d: %.500s", result.Status, result.Stderr)
		}

		// The minion must keep a result that the master could not store, even through a crash.
		rig.WriteFile(t, marksFile(minion)+".go", "")
		minion.AwaitLog(`"jid":"` + running + `","state":"succeeded"`)
		fleet.AwaitState(running, "web1", jobs.Running)
		for _, jid := range accepted {
			minion.AwaitLog(`"jid":"` + string(jid) + `","state":"succeeded"`)
		}
		minion.Kill()
		minion.Start()
		if marks(minion)[refused.IdempotencyKey] > 0 {
			t.Error("a job that was refused ran")
		}
		disk.free()
		if answer := fleet.AwaitState(running, "web1", jobs.Succeeded); len(answer.Text()) != resultSize-1 {
			t.Errorf("the result has %d bytes", len(answer.Text()))
		}
		accepted = append(accepted, jobs.ID(running), mustSubmit(t, client, patient(refused)))
		fleet.Master.Kill()
		fleet.Master.Start()
		for _, jid := range accepted {
			fleet.AwaitState(string(jid), "web1", jobs.Succeeded)
		}
		wantEachRanOnce(t, minion)
	})
}
