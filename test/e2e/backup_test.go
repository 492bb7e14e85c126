//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"brine/jobs"
	"brine/test/rig"
)

func restore(fleet *rig.Fleet, args ...string) rig.Result {
	return rig.Run(fleet.T, append([]string{fleet.Program("master"), "restore", "-c", fleet.Master.Dir}, args...)...)
}

func TestMasterStartsFromABackupAndRunsNothingTwice(t *testing.T) {
	fleet := startMaster(t)
	enrol(fleet, "a", "b", "c")
	old := fleet.Async("a", "test.echo", "kept")
	fleet.AwaitState(old, "a", jobs.Succeeded)
	rolling, unknown := newGate(t), newGate(t)
	rollout := fleet.Async("-L", "a,b", "cmd.run", rolling.command(), "-b", "1", "--deliver-within", "1h")
	rolling.awaitRuns(1)
	fleet.MustCtl("key", "token", "--id", "web*")
	file := filepath.Join(t.TempDir(), "backup.tar")
	fleet.MustCtl("backup", file)
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the backup is not private: %v %v", info, err)
	}

	fleet.MustCtl("key", "delete", "-y", "c")
	later := fleet.Async("b", "cmd.run", unknown.command())
	unknown.awaitRuns(1)
	expect(t, restore(fleet, file, "--force"), 1, "is running")
	fleet.Master.Kill()
	expect(t, restore(fleet, file), 1, "--force")
	expect(t, restore(fleet, file, "--force"), 0, "stay deleted, rejected or replaced: c.")
	fleet.Master.Start()
	contains(t, fleet.Master.Log(), "starting from a backup")

	equal(t, "the accepted keys", keyIDs(fleet, "minions"), "a b")
	equal(t, "the tokens", fleet.MustCtl("key", "token", "list", "--out=jsonl"), "")
	equal(t, "the old result", fleet.Job(old).Targets["a"].Text(), "kept")
	equal(t, "the rollout", states(fleet.Job(rollout).Targets), "lost lost")
	rolling.open()
	unknown.open()
	fleet.AwaitState(rollout, "a", jobs.Succeeded)
	rig.Until(t, "the result of the unknown job is kept", func() bool { return strings.Contains(fleet.MustCtl("job", "list"), later+"@b") })
	equal(t, "that result", fleet.Job(later).Targets["b"].Text(), "begun\nended")
	fleet.MustCtl("b", "cmd.run", "true")
	equal(t, "runs of the rollout", rolling.runs(), 1)

	// Only the first start gives up on what is open.
	held := newGate(t)
	open := fleet.Async("a", "cmd.run", held.command())
	fleet.AwaitState(open, "a", jobs.Running)
	fleet.Master.Kill()
	fleet.Master.Start()
	equal(t, "the state", fleet.Job(open).Targets["a"].State, jobs.Running)
}

func TestBackupThatIsNotWholeChangesNothing(t *testing.T) {
	fleet, _ := startPair(t)
	whole, file := fleet.MustCtl("backup", "-"), filepath.Join(t.TempDir(), "backup.tar")
	fleet.Master.Stop()
	before := hashOf(t, fleet.Master.State("store.db"))
	for _, content := range []string{"", "no tar file", whole[:1024], whole[:len(whole)/2]} {
		rig.WriteFile(t, file, content)
		expect(t, restore(fleet, file, "--force"), 1, "nothing was changed")
	}
	equal(t, "the store", hashOf(t, fleet.Master.State("store.db")), before)
}
