//go:build unix

package e2e

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"brine/internal/version"
	"brine/jobs"
	"brine/test/rig"
)

func TestJobThatUpgradesThePackageEndsBeforeTheRestart(t *testing.T) {
	fleet := startMaster(t)
	minion, held := withOwnBinary(t, fleet), newGate(t)
	fleet.Enrol(minion)
	binary := minion.Command[0]
	jid := fleet.Async("web1", "cmd.run", fmt.Sprintf("set -e; cp %s %[2]s.tmp; mv %[2]s.tmp %[2]s; %[2]s restart --when-idle -c %s; %s",
		newMinionBinary(t), binary, minion.Dir, held.command()))
	held.awaitRuns(1)
	equal(t, "another job's answer", full(fleet, "web1", "cmd.run", "echo fine")["web1"].Text(), "fine")
	equal(t, "the version during the job", runningVersion(fleet), version.Release)
	held.open()
	equal(t, "the result", fleet.AwaitState(jid, "web1", jobs.Succeeded).Text(), "begun\nended")
	rig.Until(t, "the new version attaches", func() bool { return fleet.Status("web1").Version == newRelease })
}

func TestUpgradeSwapsTheBinaryFromAPathOrAURL(t *testing.T) {
	fleet := startMaster(t)
	server := httptest.NewTLSServer(http.FileServer(http.Dir(bin)))
	defer server.Close()
	minion, newer := withOwnBinary(t, fleet), newMinionBinary(t)
	authority := filepath.Join(t.TempDir(), "authority.pem")
	rig.WriteFile(t, authority, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	minion.Env = []string{"SSL_CERT_FILE=" + authority}
	fleet.Enrol(minion)
	older := hashOf(t, minion.Command[0])

	contains(t, expect(t, fleet.Ctl("web1", "minion.upgrade", "source="+newer, "sha256="+strings.Repeat("0", 64)), 1).Stdout, hashOf(t, newer))
	contains(t, expect(t, fleet.Ctl("web1", "minion.upgrade", "source=http://127.0.0.1/minion", "sha256="+hashOf(t, newer)), 1).Stdout, "https://")
	contains(t, expect(t, fleet.Ctl("web1", "minion.upgrade", "source="+fleet.Program("ctl"), "sha256="+hashOf(t, fleet.Program("ctl"))), 1).Stdout, "keeps running")
	equal(t, "the binary after refusals", hashOf(t, minion.Command[0]), older)

	contains(t, fleet.MustCtl("web1", "minion.upgrade", "source="+newer, "sha256="+hashOf(t, newer)), version.Release, newRelease)
	equal(t, "the version", runningVersion(fleet), newRelease)
	if runtime.GOOS != "darwin" { // which ignores SSL_CERT_FILE
		fleet.MustCtl("web1", "minion.upgrade", "source="+server.URL+"/minion", "sha256="+older)
		equal(t, "the version", runningVersion(fleet), version.Release)
	}
}

func TestUpgradeIsRefusedIfAJobBreaksTheConfigWhileItWaits(t *testing.T) {
	fleet := startMaster(t, "file_roots: {base: ['"+bin+"']}")
	minion, newer, held := withOwnBinary(t, fleet), newMinionBinary(t), newGate(t)
	fleet.Enrol(minion)
	fleet.Async("web1", "cmd.run", held.command())
	held.awaitRuns(1)
	upgrade := []string{"web1", "minion.upgrade", "source=salt://" + filepath.Base(newer), "sha256=" + hashOf(t, newer)}
	jid := fleet.Async(upgrade...)
	minion.AwaitLog("letting the running jobs end")
	minion.Configure("log_level: loud")
	held.open()
	contains(t, fleet.AwaitState(jid, "web1", jobs.Failed).Text(), "keeps running", "log_level")
	minion.Configure()
	fleet.MustCtl(upgrade...)
	equal(t, "the version", runningVersion(fleet), newRelease)
}

func TestUpgradeThatNeverSignsInIsPutBack(t *testing.T) {
	t.Parallel()
	passesCheck := `[ "$1" = check ] && exec ` + filepath.Join(bin, "minion") + ` "$@"` + "\n"
	for name, broken := range map[string]string{"crashes": "exit 1", "hangs": "exec sleep 600"} {
		t.Run(name, func(t *testing.T) {
			fleet := startMaster(t)
			minion := withOwnBinary(t, fleet)
			fleet.Enrol(minion)
			older, source := hashOf(t, minion.Command[0]), script(t, passesCheck+broken)
			result := fleet.Ctl("web1", "minion.upgrade", "source="+source, "sha256="+hashOf(t, source), "wait=2")
			contains(t, expect(t, result, 1, "failed: web1").Stdout, "was put back")
			equal(t, "the binary", hashOf(t, minion.Command[0]), older)
			ping(t, fleet, "web1")
			contains(t, strings.Join(rig.Lines(minion.State("minion.log")), "\n"), "minion is ready")
			rig.Until(t, "the new process is gone", func() bool { return !minion.Running() })
		})
	}
}

func TestUpgradeThatCannotReachTheMasterGoesBackInPlace(t *testing.T) {
	fleet := startMaster(t)
	relay := newRelay(t, fleet)
	minion, newer, held := withOwnBinary(t, fleet, relay.Config()), newMinionBinary(t), newGate(t)
	fleet.Enrol(minion)
	fleet.Async("web1", "cmd.run", held.command())
	held.awaitRuns(1)
	jid := fleet.Async("web1", "minion.upgrade", "source="+newer, "sha256="+hashOf(t, newer), "wait=5")
	minion.AwaitLog("letting the running jobs end")
	relay.Silence()
	held.open()
	rig.Until(t, "the minion has started twice more", func() bool { return starts(minion) == 3 })
	relay.Resume()
	contains(t, fleet.AwaitState(jid, "web1", jobs.Failed).Text(), "was put back")
	equal(t, "the version", runningVersion(fleet), version.Release)
	equal(t, "whether it is the same process", minion.Running(), true)
}
