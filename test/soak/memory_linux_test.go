package soak

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"brine/internal/api"
	"brine/jobs"
	"brine/test/rig"
)

const mib = 1 << 20

// procNumber reads a field of a file in /proc/PID.
func procNumber(t *testing.T, pid int, file, field string) int {
	t.Helper()
	for _, line := range rig.Lines(fmt.Sprintf("/proc/%d/%s", pid, file)) {
		if words := strings.Fields(line); words[0] == field+":" {
			if number, err := strconv.Atoi(words[1]); err == nil {
				return number
			}
		}
	}
	t.Skipf("/proc/PID/%s has no %s here", file, field)
	return 0
}

// wantFlat runs load until buffers are full, and then checks that more of it, in
// which the given bytes pass, makes no daemon keep half as much.
func wantFlat(t *testing.T, bytes int, load func(bytes int), daemons ...*rig.Daemon) {
	t.Helper()
	// The mapped store is left out: the system takes those pages back as it needs.
	memory := func(daemon *rig.Daemon) int { return procNumber(t, daemon.PID(), "status", "RssAnon") << 10 }
	load(bytes / 2)
	var before []int
	for _, daemon := range daemons {
		before = append(before, memory(daemon))
	}
	load(bytes)
	for i, daemon := range daemons {
		after := memory(daemon)
		t.Logf("%s: %d MiB, and %d MiB after %d MiB more had passed", daemon.Name, before[i]/mib, after/mib, bytes/mib)
		if after-before[i] > bytes/2 {
			t.Errorf("%s grew", daemon.Name)
		}
	}
}

// startPair starts a master and the minions web1 and web2.
func startPair(t *testing.T, config ...string) (fleet *rig.Fleet, web1, web2 *rig.Daemon) {
	if rig.RaceDetector() {
		t.Skip("the race detector's own memory hides the daemons'")
	}
	t.Parallel()
	fleet = rig.New(t, bin, append(config, "auto_accept: true")...)
	web1, web2 = newMinion(fleet, "web1", "max_output_size: 1048576"), newMinion(fleet, "web2")
	fleet.Master.Start()
	fleet.Enrol(web1, web2)
	return fleet, web1, web2
}

// echo sends words to the targets and waits until web2 has returned them, for the given bytes in all.
func echo(t *testing.T, client *api.Client, targets string, bytes int) {
	t.Helper()
	word, second := strings.Repeat("x", mib/2), api.Seconds(1)
	for ; bytes > 0; bytes -= len(word) {
		job := api.Submission{Selection: api.Selection{Target: targets}, Function: "test.echo", Words: []string{word}}
		if targets != "web2" {
			job.Timeout = &second
		}
		path := "/v1/jobs/" + string(mustSubmit(t, client, job)) + "/targets?wait=true"
		err := api.Stream(t.Context(), client, path, func(update *api.Update, _ bool) (bool, error) {
			answer := update.Target
			if answer == nil || answer.ID != "web2" || answer.State.Open() {
				return true, nil
			}
			if answer.State != jobs.Succeeded {
				return false, fmt.Errorf("web2 is %s: %.200s", answer.State, answer.Return)
			}
			return false, nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestAStoppedEventReaderLeavesMemoryFlat(t *testing.T) {
	fleet, _, web2 := startPair(t)
	client, reader := fleet.Client(), fleet.BeginCtl("events", "--out=jsonl")
	rig.Until(t, "the reader is listening", func() bool {
		fleet.MustCtl("web2", "test.ping")
		return reader.Stdout() != ""
	})
	reader.Signal(syscall.SIGSTOP)
	wantFlat(t, 32*mib, func(bytes int) { echo(t, client, "web2", bytes) }, fleet.Master, web2)
	reader.Signal(syscall.SIGCONT)
	rig.Until(t, "the reader is told what it missed", func() bool { return strings.Contains(reader.Stdout(), api.GapTag) })
}

func TestAMinionThatStopsReadingHoldsUpNobodyAndItsQueueIsFreed(t *testing.T) {
	fleet, web1, _ := startPair(t, "lost_after: 1s")
	client := fleet.Client()
	memory := func() int { return procNumber(t, fleet.Master.PID(), "status", "RssAnon") << 10 }
	// This fills the history of events, which then stays the same size.
	echo(t, client, "web2", 20*mib)
	before := memory()
	web1.Signal(syscall.SIGSTOP)
	// Far more than the sockets hold.
	echo(t, client, "*", 32*mib)
	if !fleet.Status("web1").Connected {
		t.Fatal("web2 answered only after web1's link had been closed")
	}
	fleet.AwaitConnected("web1", false)
	// The jobs are lost now. A new journal settles them, and the master lets go of their words.
	web1.Kill()
	if err := os.Remove(web1.State("journal.db")); err != nil {
		t.Fatal(err)
	}
	fleet.Enrol(web1)
	rig.Until(t, "the master has given the memory back", func() bool { return memory() < before+8*mib })
}

func TestJobsForAMinionThatHasStoppedReadingLeaveMemoryFlat(t *testing.T) {
	fleet, web1, _ := startPair(t, "heartbeat_interval: 1s", "lost_after: 1s")
	client := fleet.Client()
	web1.Signal(syscall.SIGSTOP)
	wantFlat(t, 32*mib, func(bytes int) {
		// A job's words stay in memory while it is open, so only a few are at a time.
		for ; bytes > 0; bytes -= 8 * mib {
			echo(t, client, "*", 8*mib)
			rig.Until(t, "the master has given up on web1", func() bool {
				active, err := api.Get[[]api.Job](t.Context(), client, "/v1/jobs?active=true")
				return err == nil && len(active) == 0
			})
		}
	}, fleet.Master)
	web1.Signal(syscall.SIGCONT)
	fleet.AwaitConnected("web1", true)
	fleet.MustCtl("*", "test.ping")
}

func TestEndlessOutputForAStoppedWatcherLeavesMemoryFlat(t *testing.T) {
	fleet, web1, _ := startPair(t)
	jid := fleet.Async("web1", "cmd.run", "yes "+strings.Repeat("y", 100))
	watcher := fleet.BeginCtl("job", "wait", "--follow", jid)
	rig.Until(t, "the watcher shows output", func() bool { return strings.Contains(watcher.Stdout()+watcher.Stderr(), "yyy") })
	watcher.Signal(syscall.SIGSTOP)
	wantFlat(t, 32*mib, func(bytes int) {
		received := func() int { return procNumber(t, fleet.Master.PID(), "io", "rchar") }
		goal := received() + bytes
		rig.Until(t, "the output has reached the master", func() bool {
			fleet.MustCtl("web2", "test.ping")
			return received() > goal
		})
	}, fleet.Master, web1)
	fleet.Ctl("job", "cancel", jid)
	if answer := fleet.AwaitState(jid, "web1", jobs.Cancelled); answer.Truncated < 32*mib {
		t.Errorf("the result says that %d bytes were cut", answer.Truncated)
	}
}
