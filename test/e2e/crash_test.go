//go:build unix

package e2e

import (
	"os"
	"path/filepath"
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
