//go:build unix

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/shirou/gopsutil/v4/process"

	"brine/internal/version"
	"brine/jobs"
	"brine/test/rig"
)

// cutPower ends a minion and the guards that it has started, all at once as far as they can tell.
func cutPower(t *testing.T, minion *rig.Daemon) {
	t.Helper()
	self, err := process.NewProcess(int32(minion.PID()))
	equal(t, "the error", err, nil)
	children, _ := self.Children()
	equal(t, "whether there is a guard", len(children) > 0, true)
	for _, child := range children {
		_ = child.Kill()
		rig.Until(t, "the guard is gone", func() bool { return !alive(int(child.Pid)) })
	}
	minion.Kill()
}

func TestUpgradeThatCannotStartIsPutBackAfterAPowerCut(t *testing.T) {
	fleet := startMaster(t)
	minion, started := withOwnBinary(t, fleet), filepath.Join(t.TempDir(), "started")
	fleet.Enrol(minion)
	older := hashOf(t, minion.Command[0])
	source := script(t, `[ "$1" = check ] && exec `+fleet.Program("minion")+` "$@"`+"\necho $$ >"+started+"; exec sleep 600")
	jid := fleet.Async("web1", "minion.upgrade", "source="+source, "sha256="+hashOf(t, source), "wait=600")
	awaitPID(t, started)
	cutPower(t, minion)
	minion.Start()
	contains(t, fleet.AwaitState(jid, "web1", jobs.Failed).Text(), "was put back")
	equal(t, "the binary", hashOf(t, minion.Command[0]), older)
	absent(t, minion.Command[0]+".trial")
}

// A binary that is installed at once, as on Windows, must bring its own guard back.
func TestUpgradeInPlaceThatCannotAttachIsPutBackAfterAPowerCut(t *testing.T) {
	fleet := startMaster(t)
	relay := newRelay(t, fleet)
	minion, newer, held := withOwnBinary(t, fleet, relay.Config()), newMinionBinary(t), newGate(t)
	fleet.Enrol(minion)
	fleet.Async("web1", "cmd.run", held.command())
	held.awaitRuns(1)
	jid := fleet.Async("web1", "minion.upgrade", "source="+newer, "sha256="+hashOf(t, newer), "wait=600")
	minion.AwaitLog("letting the running jobs end")
	relay.Silence()
	held.open()
	rig.Until(t, "the new binary has started", func() bool { return starts(minion) == 2 })
	cutPower(t, minion)

	install(t, newer, minion.Command[0])
	plan := strings.Join(rig.Lines(minion.State("upgrade.json")), "")
	plan, _, _ = strings.Cut(plan, `"wait"`)
	rig.WriteFile(t, minion.State("upgrade.json"), plan+`"wait":1000000000}`)
	minion.Start()
	rig.Until(t, "the old binary is back", func() bool { return hashOf(t, minion.Command[0]) != hashOf(t, newer) })
	relay.Resume()
	contains(t, fleet.AwaitState(jid, "web1", jobs.Failed).Text(), "was put back")
	equal(t, "the version", runningVersion(fleet), version.Release)
}

func TestUpgradeThroughARestartCommand(t *testing.T) {
	fleet := startMaster(t)
	minion, newer := withOwnBinary(t, fleet, "minion_restart_command: [sh, -c, 'kill $PPID']"), newMinionBinary(t)
	fleet.Enrol(minion)
	jid := fleet.Async("web1", "minion.upgrade", "source="+newer, "sha256="+hashOf(t, newer), "wait=600")
	minion.Wait()
	minion.Start()
	fleet.AwaitState(jid, "web1", jobs.Succeeded)
	equal(t, "the binary", hashOf(t, minion.Command[0]), hashOf(t, newer))
	equal(t, "the version", runningVersion(fleet), newRelease)
	absent(t, minion.Command[0]+".trial")
}
