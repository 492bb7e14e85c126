//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"brine/jobs"
	"brine/test/rig"
)

func TestCancelAndTimeoutHoldAfterTheMinionWasKilled(t *testing.T) {
	fleet := startMaster(t)
	minion := fleet.NewMinion("web1", "kill_grace: 300ms")
	fleet.Enrol(minion)
	begin := func(arguments ...string) (jid string, pids []int) {
		command, awaitPIDs := stubborn(t)
		jid = fleet.Async(append([]string{"web1", "cmd.run", command}, arguments...)...)
		return jid, awaitPIDs()
	}
	daemonFile, held := filepath.Join(t.TempDir(), "pid"), newGate(t)
	finishes := fleet.Async("web1", "cmd.run", "sleep 600 >/dev/null 2>&1 & echo $! >"+daemonFile+"; "+held.command(), "timeout=600")
	daemon := awaitPID(t, daemonFile)
	whileDown, whileDownPIDs := begin()
	later, laterPIDs := begin()
	timed, timedPIDs := begin("timeout=4")
	_, backgroundPIDs := begin("timeout=4", "bg=True")
	minion.Kill()
	fleet.MustCtl("job", "cancel", whileDown)
	minion.Start()

	fleet.AwaitState(whileDown, "web1", jobs.Cancelled)
	fleet.AwaitState(later, "web1", jobs.Running)
	expect(t, fleet.Ctl("job", "retry", later), 2, "still open")
	contains(t, fleet.MustCtl("web1", "saltutil.running"), later)
	equal(t, "whether the job that was not cancelled lives", alive(laterPIDs[0]) && alive(laterPIDs[1]), true)
	fleet.MustCtl("job", "cancel", later)
	fleet.AwaitState(later, "web1", jobs.Cancelled)
	fleet.AwaitState(timed, "web1", jobs.TimedOut)
	for _, pids := range [][]int{whileDownPIDs, laterPIDs, timedPIDs} {
		equal(t, "whether a process outlived its job", alive(pids[0]) || alive(pids[1]), false)
	}
	rig.Until(t, "the background command is stopped", func() bool { return !alive(backgroundPIDs[0]) && !alive(backgroundPIDs[1]) })

	held.open()
	fleet.AwaitState(finishes, "web1", jobs.Interrupted)
	equal(t, "whether the daemon of a finished command lives", alive(daemon), true)
}

func TestCommandGoesOnWritingWhenTheMinionIsKilled(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux keeps a second reader of the output")
	}
	fleet, minion := startPair(t)
	dir := t.TempDir()
	fleet.Async("web1", "cmd.run", fmt.Sprintf(
		"echo $$ >%[1]s/pid; while [ -d %[1]s ]; do head -c 70000 /dev/zero && echo tick >>%[1]s/ticks; sleep 0.02; done", dir))
	awaitPID(t, dir+"/pid")
	rig.Until(t, "the minion has started the second reader", func() bool {
		lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", minion.PID()))
		children := 0
		for _, list := range lists {
			children += len(strings.Fields(strings.Join(rig.Lines(list), " ")))
		}
		return children > 1 || len(rig.Lines(dir+"/ticks")) > 100
	})
	minion.Kill()
	ticks := len(rig.Lines(dir + "/ticks"))
	rig.Until(t, "the command goes on writing", func() bool { return len(rig.Lines(dir+"/ticks")) > ticks+5 })
}

func TestForcedRetryWaitsForTheAttemptThatStillRuns(t *testing.T) {
	fleet, minion := startPair(t, quickLoss...)
	held := newGate(t)
	jid := fleet.Async("web1", "cmd.run", held.command(), "--deliver-within", "1h")
	held.awaitRuns(1)
	minion.Kill()
	fleet.AwaitState(jid, "web1", jobs.Lost)
	retry := rig.Decode[struct{ JID string }](t, fleet.MustCtl("job", "retry", "--force", "--async", "--out=json", jid)).JID
	minion.Start()
	fleet.AwaitState(jid, "web1", jobs.Running)
	// This one is sent after the retry, and takes longer to start.
	fleet.MustCtl("web1", "cmd.run", "true")
	equal(t, "the retry's state", fleet.Job(retry).Targets["web1"].State, jobs.Sent)
	equal(t, "runs", held.runs(), 1)
	held.open()
	fleet.AwaitState(retry, "web1", jobs.Succeeded)
	equal(t, "runs", held.runs(), 2)
}

func TestJobStaysWithinReachThroughRestartsAndALostJournal(t *testing.T) {
	fleet := startMaster(t)
	minion := fleet.NewMinion("web1", "kill_grace: 300ms", "restart_wait: 100ms")
	fleet.Enrol(minion)
	command, awaitPIDs := stubborn(t)
	jid := fleet.Async("web1", "cmd.run", command)
	pids := awaitPIDs()
	fleet.MustCtl("web1", "minion.restart")
	fleet.AwaitState(jid, "web1", jobs.Running)
	minion.Kill()
	if err := os.Remove(minion.State("journal.db")); err != nil {
		t.Fatal(err)
	}
	minion.Start()
	contains(t, fleet.MustCtl("web1", "saltutil.running", "--deliver-within", "1m"), jid)
	fleet.MustCtl("job", "cancel", jid)
	fleet.AwaitState(jid, "web1", jobs.Cancelled)
	equal(t, "whether a process outlived its job", alive(pids[0]) || alive(pids[1]), false)
}
