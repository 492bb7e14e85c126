package proc

import (
	"context"
	"slices"
	"syscall"
	"testing"
	"time"
)

func TestCancelStopsTheWholeTreeAndKeepsTheOutput(t *testing.T) {
	tree := newTree(t)
	family := start(t, tree, Command{Argv: actor("family")})
	pids := family.awaitPIDs(3)
	if direct := tree.PIDs(); len(direct) != 1 || !slices.Contains(pids, direct[0]) {
		t.Errorf("PIDs gives %v, of %v", direct, pids)
	}
	family.cancel()
	result := family.wait()
	expectAlive(t, false, pids...)
	if result.Ending != Cancelled || result.ExitCode != -15 || result.Signal != syscall.SIGTERM || result.Survivors ||
		!slices.Equal(pidsIn(string(result.Stdout.Data)), pids) || len(tree.PIDs()) != 0 {
		t.Errorf("got %+v", result)
	}
}

func TestStopSparesOtherJobsDaemonsDrainsAndDetachedProcesses(t *testing.T) {
	victim := newTree(t)
	family := start(t, victim, Command{Argv: actor("family")})
	pids := family.awaitPIDs(3)

	earlier, served := victim.runner.NewTree("earlier"), newStage(t)
	run(t, earlier, Command{Argv: actor("service", string(served))})
	earlier.Close()
	other := victim.runner.NewTree("other")
	t.Cleanup(other.Close)
	bystanders := start(t, other, Command{Argv: actor("family")}).awaitPIDs(3)
	detached := newStage(t)
	_, err := victim.runner.StartDetached(Command{Argv: actor("daemon", string(detached))})
	must(err)

	victim.Stop(syscall.SIGTERM)
	expectAlive(t, false, pids...)
	expectAlive(t, true, bystanders...)
	served.expectWriting(t)
	detached.expectWriting(t)
	if result := family.wait(); result.Ending != Cancelled {
		t.Errorf("got %+v", result)
	}
}

func TestTimeoutSparesTheJobsEarlierDaemonButStopDoesNot(t *testing.T) {
	tree := newTree(t)
	first := start(t, tree, Command{Argv: actor("family")})
	daemons := first.awaitPIDs(3)
	parent := tree.PIDs()[0]
	daemons = slices.DeleteFunc(daemons, func(pid int) bool { return pid == parent })
	killPID(parent)
	first.wait()

	result := run(t, tree, Command{Argv: actor("family"), Timeout: 300 * time.Millisecond})
	if result.Ending != TimedOut {
		t.Errorf("got %+v", result)
	}
	expectAlive(t, false, pidsIn(string(result.Stdout.Data))...)
	expectAlive(t, true, daemons...)
	expectSuccess(t, run(t, tree, Command{Argv: actor("say", "", "", "0")}))

	tree.Stop(syscall.SIGTERM)
	expectAlive(t, false, daemons...)
}

func TestSignalReachesTheWholeTree(t *testing.T) {
	tree := newTree(t)
	family := start(t, tree, Command{Argv: actor("family")})
	pids := family.awaitPIDs(3)
	must(tree.Signal(syscall.SIGKILL))
	if result := family.wait(); result.ExitCode != -9 || result.Ending != Finished {
		t.Errorf("got %+v", result)
	}
	eventually(t, "all are gone", func() bool { return !slices.ContainsFunc(pids, isAlive) })
}

func TestNothingStartsAfterACancelAStopOrAClose(t *testing.T) {
	command := Command{Argv: actor("idle")}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	tree := newTree(t)
	if result, err := tree.Run(cancelled, command); err != nil || result.PID != 0 || result.Ending != Cancelled {
		t.Errorf("after a cancel: %+v, %v", result, err)
	}
	tree.Stop(syscall.SIGTERM)
	if result := run(t, tree, command); result.PID != 0 || result.Ending != Cancelled {
		t.Errorf("after Stop: %+v", result)
	}
	tree = newTree(t)
	tree.Close()
	if result, err := tree.Run(t.Context(), command); err == nil {
		t.Errorf("after Close: %+v", result)
	}
}

func TestStopThatRacesWithAStartLeavesNothing(t *testing.T) {
	for i := range 30 {
		tree := newTree(t)
		idle := start(t, tree, Command{Argv: actor("idle")})
		time.Sleep(time.Duration(i) * 50 * time.Microsecond) // It varies who wins.
		tree.Stop(syscall.SIGKILL)
		tree.Close()
		if result := idle.wait(); result.Ending != Cancelled || result.PID != 0 && isAlive(result.PID) {
			t.Fatalf("got %+v", result)
		}
	}
}
