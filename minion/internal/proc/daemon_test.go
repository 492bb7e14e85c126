package proc

import (
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestDaemonThatKeepsThePipeDoesNotHoldTheJob(t *testing.T) {
	const promise, tries = 250 * time.Millisecond, 5
	var late time.Duration
	// Only a busy host is late now and then; a fault would be late each time.
	for range tries {
		tree, stage := newTree(t), newStage(t)
		result := run(t, tree, Command{Argv: actor("service", string(stage)), MaxOutput: 1 << 30})
		returned := time.Now()
		_, rest, found := strings.Cut(string(result.Stdout.Data), "exiting at ")
		if !found || result.ExitCode != 3 || result.Ending != Finished {
			t.Fatalf("found its last words: %v, status %d, ending %d", found, result.ExitCode, result.Ending)
		}
		tree.Close()
		stage.expectWriting(t)
		stage.end(t)
		exited, _ := strconv.ParseInt(strings.Fields(rest)[0], 10, 64)
		if late = returned.Sub(time.Unix(0, exited)); late < promise {
			return
		}
	}
	t.Errorf("Run returned %v after the exit", late)
}

func TestSilentDaemonDoesNotHoldTheJobAndSurvivesClose(t *testing.T) {
	tree := newTree(t)
	sleeper := start(t, tree, Command{Argv: actor("family")})
	pids := sleeper.awaitPIDs(3)
	parent := tree.PIDs()[0]
	killPID(parent)
	sleeper.wait()
	tree.Close()
	tree.Stop(syscall.SIGKILL)
	for _, pid := range pids {
		expectAlive(t, pid != parent, pid)
		if pid != parent {
			killPID(pid)
		}
	}
}

func TestDaemonKeepsWritingAfterTheMinionExits(t *testing.T) {
	stage := newStage(t)
	expectSuccess(t, run(t, newTree(t), Command{Argv: actor("minion", string(stage))}))
	stage.expectWriting(t)
}

func TestDaemonIsDrainedAfterTheMinionsFileIsGone(t *testing.T) {
	// Windows can remove the programs' folder only after the daemon has ended.
	programs, stage := newStage(t), newStage(t)
	argv := actor("minion", string(stage))
	original := argv[0]
	argv[0] = filepath.Join(string(programs), "minion.exe")
	copyProgram(original, argv[0])
	expectSuccess(t, run(t, newTree(t), Command{Argv: argv, Env: []string{"ORIGINAL=" + original}}))
	stage.expectWriting(t)
}

func TestReleasedCommandKeepsWritingAfterTheMinionExits(t *testing.T) {
	stage := newStage(t)
	expectSuccess(t, run(t, newTree(t), Command{Argv: actor("leaver", string(stage))}))
	stage.expectWriting(t)
}

func TestRunStillEndsAfterRelease(t *testing.T) {
	tree := newTree(t)
	idle := start(t, tree, Command{Argv: actor("idle")})
	pids := idle.awaitPIDs(1)
	tree.runner.Release()
	expectAlive(t, true, pids...)
	expectSuccess(t, run(t, tree, Command{Argv: actor("say", "", "", "0")}))
	idle.cancel()
	if result := idle.wait(); len(pidsIn(string(result.Stdout.Data))) != 1 || result.Ending != Cancelled {
		t.Errorf("got %+v", result)
	}
}

func TestBackgroundCommandReturnsAtOnceAndOutlivesItsJob(t *testing.T) {
	tree, stage := newTree(t), newStage(t)
	ended := make(chan struct{})
	result := run(t, tree, Command{Argv: actor("daemon", string(stage)), Background: true, AfterBackground: func() { close(ended) }})
	tree.Close()
	stage.expectWriting(t)
	expectAlive(t, true, result.PID)
	stage.end(t)
	eventually(t, "the end is reported", func() bool { return isClosed(ended) })
}

func TestBackgroundCommandStillTimesOut(t *testing.T) {
	tree := newTree(t)
	result := run(t, tree, Command{Argv: actor("idle"), Background: true, Timeout: 200 * time.Millisecond})
	tree.Close()
	eventually(t, "it is stopped", func() bool { return !isAlive(result.PID) })
}

func expectSuccess(t *testing.T, result Result) {
	t.Helper()
	if result.ExitCode != 0 {
		t.Fatalf("status %d\n%s\n%s", result.ExitCode, result.Stdout.Data, result.Stderr.Data)
	}
}
