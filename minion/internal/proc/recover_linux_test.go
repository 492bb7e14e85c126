package proc

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestStopReachesAnOrphanThatLeftItsSessionAndItsEnvironment(t *testing.T) {
	hiding := start(t, newTree(t), shell(`(env -i setsid `+sleeper+` &); echo pid $$; sleep 60`))
	pids := hiding.awaitPIDs(2)
	if done := markNextFork("probe"); limitMarkOf(os.Getpid()) != limitMark("probe") {
		done()
		for _, pid := range pids {
			killPID(pid)
		}
		t.Skip("the limit on file locks cannot be set here")
	} else {
		done()
	}
	other := start(t, newTree(t), shell("exec "+sleeper)).awaitPIDs(1)
	hiding.cancel()
	hiding.wait()
	expectAlive(t, false, pids...)
	expectAlive(t, true, other...)
}

// leaveRecord writes what a minion would have left of a running command, after a change.
func leaveRecord(t *testing.T, change func(*record)) (stateDir string, pid int) {
	t.Helper()
	earlier, first := NewRunner(Options{}), t.TempDir()
	earlier.Recover(first)
	tree := earlier.NewJobTree(Job{Key: "job", Function: "cmd.run"})
	t.Cleanup(func() {
		tree.Stop(syscall.SIGKILL)
		tree.Close()
	})
	pid = start(t, tree, shell("exec "+sleeper)).awaitPIDs(1)[0]
	file := recordsIn(first)[0]
	eventually(t, "the pid is recorded", func() bool { return file.read().PID == pid })
	kept := file.read()
	change(&kept)
	stateDir = t.TempDir()
	must(os.Mkdir(filepath.Join(stateDir, recordsFolder), 0o700))
	must(recordFile(filepath.Join(stateDir, recordsFolder, file.marker())).write(os.O_CREATE, kept))
	return stateDir, pid
}

func TestRecoverTakesNoProcessThatIsNotTheRecordedOne(t *testing.T) {
	for name, change := range map[string]func(*record){
		"a reused pid":         func(kept *record) { kept.Start-- },
		"from before a reboot": func(kept *record) { kept.Boot = "another" },
	} {
		stateDir, pid := leaveRecord(t, func(kept *record) {
			change(kept)
			kept.Deadline = 1
		})
		if StillRuns(stateDir, "job") || len(NewRunner(Options{}).Recover(stateDir)) > 0 || len(recordsIn(stateDir)) > 0 {
			t.Errorf("%s is taken for the job's command", name)
		}
		expectAlive(t, true, pid)
	}
}

func TestRecoverHoldsACommandToWhatWasRecorded(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*record)
		want   Ending
	}{
		"its time is up":        {func(kept *record) { kept.Deadline = 1 }, TimedOut},
		"its pid was not noted": {func(kept *record) { kept.Deadline, kept.PID, kept.Start = 1, 0, 0 }, TimedOut},
		"a stop had paused it": {func(kept *record) {
			must(syscall.Kill(kept.PID, syscall.SIGSTOP))
			kept.Stopping = Cancelled
		}, Cancelled},
	} {
		stateDir, pid := leaveRecord(t, c.change)
		leftovers := NewRunner(Options{KillGrace: shortGrace}).Recover(stateDir)
		if len(leftovers) != 1 {
			t.Fatalf("%s: %d jobs were found", name, len(leftovers))
		}
		eventually(t, "the command ends", func() bool { return isClosed(leftovers[0].Done) })
		expectAlive(t, false, pid)
		if leftovers[0].Ending != c.want || len(recordsIn(stateDir)) > 0 {
			t.Errorf("%s: it ended as %d, and left %q", name, leftovers[0].Ending, recordsIn(stateDir))
		}
	}
}
