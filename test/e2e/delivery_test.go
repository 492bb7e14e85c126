//go:build unix

package e2e

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"brine/jobs"
	"brine/test/rig"
)

func TestResultOutlastsMasterAndMinionAndIsStoredOnce(t *testing.T) {
	fleet := startMaster(t)
	minion, held := fleet.NewMinion("web1", "log_level: debug"), newGate(t)
	fleet.Enrol(minion)
	jid := fleet.Async("web1", "cmd.run", held.command())
	fleet.AwaitState(jid, "web1", jobs.Running)

	fleet.Master.Kill()
	held.open()
	minion.AwaitLog("job ended")
	minion.Kill()
	minion.Start()
	minion.AwaitLog("connection refused")
	minion.Signal(syscall.SIGSTOP)
	fleet.Master.Start()
	events := listen(t, fleet)
	minion.Signal(syscall.SIGCONT)
	equal(t, "the result", fleet.AwaitState(jid, "web1", jobs.Succeeded).Text(), "begun\nended")

	// Killed before it notes the acknowledgement, the minion sends the result again.
	minion.Kill()
	minion.Start()
	last := fleet.Async("web1", "test.ping", "-t", "30")
	awaitOutput(t, events, last+"/ret/web1")
	equal(t, "announced results", strings.Count(events.Stdout(), jid+"/ret/web1"), 1)
	equal(t, "runs", held.runs(), 1)
}

func TestJobOfAKilledMinionIsInterruptedAndNotRunAgain(t *testing.T) {
	fleet, minion := startPair(t)
	held := newGate(t)
	waiting := fleet.BeginCtl("web1", "cmd.run", held.command(), "--deliver-within", "1h")
	held.awaitRuns(1)
	minion.Kill()
	minion.Start()
	held.open()
	contains(t, expect(t, waiting.Wait(), 1, "interrupted: web1").Stdout, "will not be run again")
	ping(t, fleet, "web1")
	equal(t, "runs", held.runs(), 1)
}

func TestJobIsNotSentAgainToAWipedJournal(t *testing.T) {
	fleet, minion := startPair(t)
	held := newGate(t)
	jid := fleet.Async("web1", "cmd.run", held.command(), "--deliver-within", "1h")
	held.awaitRuns(1)
	minion.Kill()
	if err := errors.Join(os.Remove(minion.State("journal.db")), os.RemoveAll(minion.State("processes"))); err != nil {
		t.Fatal(err)
	}
	minion.Start()
	contains(t, fleet.AwaitState(jid, "web1", jobs.Lost).Text(), "lost its journal")
	ping(t, fleet, "web1")
	equal(t, "runs", held.runs(), 1)
}

func TestJobForAStoppedMinionRunsOnlyInsideDeliverWithin(t *testing.T) {
	fleet, minion := startPair(t)
	minion.Stop()
	fleet.AwaitConnected("web1", false)
	patient, hasty := newGate(t), newGate(t)
	patient.open()
	inTime := fleet.Async("web1", "cmd.run", patient.command(), "--deliver-within", "1h")
	tooLate := fleet.Async("web1", "cmd.run", hasty.command(), "--deliver-within", "500ms")
	fleet.AwaitState(tooLate, "web1", jobs.Expired)
	equal(t, "the state", fleet.Job(inTime).Targets["web1"].State, jobs.Queued)

	fleet.Master.Kill()
	fleet.Master.Start()
	minion.Start()
	fleet.AwaitState(inTime, "web1", jobs.Succeeded)
	equal(t, "runs in time", patient.runs(), 1)
	equal(t, "runs too late", hasty.runs(), 0)
}

func TestPausedMinionRefusesTheJobThatWaitedInItsSocket(t *testing.T) {
	fleet, minion := startPair(t)
	patient, hasty := newGate(t), newGate(t)
	patient.open()
	fleet.MustCtl("web1", "cmd.run", "true")
	minion.Signal(syscall.SIGSTOP)
	inTime := fleet.Async("web1", "cmd.run", patient.command(), "--deliver-within", "1h")
	tooLate := fleet.Async("web1", "cmd.run", hasty.command(), "--deliver-within", "1s")
	deadline := time.Now().Add(time.Second)
	equal(t, "the state", fleet.Job(tooLate).Targets["web1"].State, jobs.Sent)
	rig.Until(t, "the job's time is up", func() bool { return time.Now().After(deadline) })

	minion.Signal(syscall.SIGCONT)
	contains(t, fleet.AwaitState(tooLate, "web1", jobs.Expired).Text(), "after its start-by time")
	fleet.AwaitState(inTime, "web1", jobs.Succeeded)
	equal(t, "runs too late", hasty.runs(), 0)
}

func TestMinionPausedUntilItIsLostStillSettlesItsJobs(t *testing.T) {
	fleet, minion := startPair(t, quickLoss...)
	patient, hasty := newGate(t), newGate(t)
	patient.open()
	minion.Signal(syscall.SIGSTOP)
	inTime := fleet.Async("web1", "cmd.run", patient.command(), "--deliver-within", "1h")
	tooLate := fleet.Async("web1", "cmd.run", hasty.command(), "--deliver-within", "1s")
	rig.Until(t, "both jobs are given up", func() bool { return fleet.Job(inTime).Done && fleet.Job(tooLate).Done })
	equal(t, "the state", fleet.Job(inTime).Targets["web1"].State, jobs.Lost)

	minion.Signal(syscall.SIGCONT)
	fleet.AwaitState(tooLate, "web1", jobs.Expired)
	fleet.AwaitState(inTime, "web1", jobs.Succeeded)
	equal(t, "runs in time", patient.runs(), 1)
	equal(t, "runs too late", hasty.runs(), 0)
}

func TestHostThatNeverReturnsLeavesItsJobLost(t *testing.T) {
	fleet := startMaster(t, quickLoss...)
	minions, held := enrol(fleet, "web1", "web2"), newGate(t)
	waiting := fleet.BeginCtl("*", "cmd.run", held.command(), "--out=json", "--full")
	held.awaitRuns(2)
	minions[1].Kill()
	held.open()
	answers := rig.Decode[map[string]rig.Answer](t, expect(t, waiting.Wait(), 1, "lost: web2").Stdout)
	equal(t, "the live host's state", answers["web1"].State, jobs.Succeeded)
	equal(t, "the dead host's state", answers["web2"].State, jobs.Lost)
}

func TestLostCountsFromTheBreakOfAQuietLink(t *testing.T) {
	fleet, minion := startPair(t, "lost_after: 2s")
	jid := fleet.Async("web1", "test.sleep", "600")
	rig.Until(t, "the link has been quiet for longer than lost_after", func() bool { return time.Since(*fleet.Status("web1").LastSeen) > 2*time.Second })
	killed := time.Now()
	minion.Kill()
	fleet.AwaitState(jid, "web1", jobs.Lost)
	if took := time.Since(killed); took < 2*time.Second {
		t.Errorf("it was lost after only %v", took)
	}
}

func TestLateAnswerReplacesLost(t *testing.T) {
	fleet := startMaster(t, quickLoss...)
	relay, minion, held := newRelay(t, fleet), fleet.NewMinion("web1"), newGate(t)
	minion.Configure(relay.Config())
	fleet.Enrol(minion)
	jid := fleet.Async("web1", "cmd.run", held.command())
	held.awaitRuns(1)
	relay.Silence()
	held.open()
	fleet.AwaitState(jid, "web1", jobs.Lost)
	relay.Resume()
	equal(t, "the result", fleet.AwaitState(jid, "web1", jobs.Succeeded).Text(), "begun\nended")
}

func TestMinionThatIsAwayExpiresAfterTheTimeoutAndThenAtOnce(t *testing.T) {
	fleet, minion := startPair(t)
	minion.Stop()
	fleet.AwaitConnected("web1", false)
	contains(t, expect(t, fleet.Ctl("web1", "test.ping", "-t", "1"), 1, "expired: web1").Stdout, "did not connect in time")
	rig.Until(t, "the master stops expecting the minion", func() bool {
		return strings.Contains(fleet.Ctl("web1", "test.ping", "-t", "1").Stdout, "is not connected")
	})
	contains(t, expect(t, fleet.Ctl("web1", "test.ping", "--async"), 1, "will not run on 1 of its 1").Stdout, "job ID")
}

func TestCtlWaitsPastItsTimeoutAndThroughAMasterRestart(t *testing.T) {
	fleet := startMaster(t)
	held := newGate(t)
	enrol(fleet, "quick", "slow")
	waiting := fleet.BeginCtl("*", "cmd.run", "if [ $HOST_ID = slow ]; then "+held.command()+"; else echo done; fi", "-t", "2", "--out=txt")
	awaitOutput(t, waiting, "quick: done")
	held.awaitRuns(1)
	timeout := time.Now().Add(2 * time.Second)
	fleet.Master.Kill()
	rig.Until(t, "ctl misses the master", func() bool { return strings.Contains(waiting.Stderr(), "gone away") })
	fleet.Master.Start()
	rig.Until(t, "the timeout has passed", func() bool { return time.Now().After(timeout) })
	held.open()
	equal(t, "the output", expect(t, waiting.Wait(), 0).Stdout, "quick: done\nslow: begun\nslow: ended\n")
}

func TestJobsPastTheLimitWaitTheirTurn(t *testing.T) {
	fleet := startMaster(t)
	fleet.Enrol(fleet.NewMinion("web1", "process_count_max: 2"))
	first, later, hasty := newGate(t), newGate(t), newGate(t)
	later.open()
	for range 2 {
		fleet.Async("web1", "cmd.run", first.command())
	}
	first.awaitRuns(2)
	third := fleet.Async("web1", "cmd.run", later.command())
	tooLate := fleet.Async("web1", "cmd.run", hasty.command(), "--deliver-within", "1s")
	fleet.AwaitState(tooLate, "web1", jobs.Expired)
	ping(t, fleet, "web1")
	equal(t, "running jobs", len(rig.Decode[map[string][]struct{}](t, fleet.MustCtl("web1", "saltutil.running", "--out=json"))["web1"]), 2)
	equal(t, "runs past the limit", later.runs()+hasty.runs(), 0)
	first.open()
	fleet.AwaitState(third, "web1", jobs.Succeeded)
}

func TestPanicFailsOnlyItsOwnJob(t *testing.T) {
	fleet, minion := startPair(t)
	held := newGate(t)
	other := fleet.Async("web1", "cmd.run", held.command())
	held.awaitRuns(1)
	contains(t, expect(t, fleet.Ctl("web1", "test.exception", "boom"), 1, "failed: web1").Stdout, "boom")
	held.open()
	fleet.AwaitState(other, "web1", jobs.Succeeded)
	contains(t, minion.Log(), "a function panicked")
}

func TestLargeResultArrivesWhole(t *testing.T) {
	fleet, _ := startPair(t)
	const line, count = "0123456789abcdefghijklm", 1 << 20
	printed := fleet.MustCtl("web1", "cmd.run", "yes "+line+" | head -n 1048576", "rstrip=False", "--out=bytes")
	if printed != strings.Repeat(line+"\n", count) {
		t.Errorf("the %d bytes that arrived are not the %d that were written", len(printed), 24*count)
	}
}

func TestOutputPastTheLimitIsCutAndKeepsItsExitCode(t *testing.T) {
	fleet := startMaster(t)
	fleet.Enrol(fleet.NewMinion("web1", "max_output_size: 1KiB"))
	answer := full(fleet, "web1", "cmd.run", "yes x | head -c 100000; exit 7")["web1"]
	equal(t, "the return code", *answer.Retcode, 7)
	equal(t, "bytes cut", answer.Truncated, 100000-1024)
	contains(t, answer.Text(), strings.Repeat("x\n", 500), "98976", "max_output_size")
}

func TestOutputThatIsNotUTF8KeepsItsBytes(t *testing.T) {
	fleet, _ := startPair(t)
	const command = `printf 'a\377\376b'`
	equal(t, "the bytes", fleet.MustCtl("web1", "cmd.run", command, "--out=bytes"), "a\xff\xfeb")
	equal(t, "the JSON", full(fleet, "web1", "cmd.run", command)["web1"].Text(), "a\ufffd\ufffdb")
}
