//go:build unix

package e2e

import (
	"crypto/sha256"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"brine/internal/statedir"
	"brine/internal/version"
	"brine/jobs"
	"brine/test/rig"
)

const newRelease = "99.0.0"

var buildNewMinion = sync.OnceValue(func() error { return rig.Build(filepath.Join(bin, "minion-new"), newRelease, "brine/cmd/minion") })

func newMinionBinary(t *testing.T) string {
	t.Helper()
	if err := buildNewMinion(); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(bin, "minion-new")
}

// install replaces a program as a package manager does. Another process writes
// the file, since a child that this one forked meanwhile would keep it busy.
func install(t *testing.T, source, path string) {
	t.Helper()
	expect(t, rig.Run(t, "sh", "-ec", `cp "$1" "$2.tmp"; chmod 755 "$2.tmp"; mv "$2.tmp" "$2"`, "sh", source, path), 0)
}

func script(t *testing.T, body string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "script")
	rig.WriteFile(t, path, "#!/bin/sh\n"+body+"\n")
	return path
}

func hashOf(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%x", sha256.Sum256(data))
}

// withOwnBinary returns a minion that runs a copy of the binary, and does not start it.
func withOwnBinary(t *testing.T, fleet *rig.Fleet, config ...string) *rig.Daemon {
	t.Helper()
	minion := fleet.NewMinion("web1", config...)
	minion.Command = []string{filepath.Join(minion.Dir, "brine-minion")}
	install(t, fleet.Program("minion"), minion.Command[0])
	// A minion that the upgrade's guard started is no child of the test.
	t.Cleanup(func() {
		if pid, held := statedir.Holder(minion.State(""), "minion"); held && pid > 0 {
			_ = syscall.Kill(pid, syscall.SIGKILL)
			rig.Until(t, "the minion is gone", func() bool { return !alive(pid) })
		}
	})
	return minion
}

func runningVersion(fleet *rig.Fleet) string {
	return full(fleet, "web1", "test.version", "-t", "30")["web1"].Text()
}

func starts(minion *rig.Daemon) int { return strings.Count(minion.Log(), "minion is ready") }

func TestRestartComesBackInPlaceAndTheNewProcessAnswers(t *testing.T) {
	fleet := startMaster(t)
	minion := withOwnBinary(t, fleet)
	fleet.Enrol(minion)
	install(t, newMinionBinary(t), minion.Command[0])
	equal(t, "the version before", runningVersion(fleet), version.Release)

	restarted := rig.Decode[map[string]struct {
		Restart struct {
			PID     int
			Version string
		}
	}](t, fleet.MustCtl("web1", "minion.restart", "--out=json"))["web1"].Restart
	equal(t, "the version that answered", restarted.Version, newRelease)
	equal(t, "the process id", restarted.PID, minion.PID())
	ping(t, fleet, "web1")

	contains(t, expect(t, call(fleet, minion, "minion.restart"), 0).Stdout, "has restarted")
	equal(t, "starts", starts(minion), 3)
}

func TestRestartIsRefusedBeforeAnythingStops(t *testing.T) {
	fleet := startMaster(t)
	minion := withOwnBinary(t, fleet)
	fleet.Enrol(minion)
	refused := func(reason string) {
		t.Helper()
		contains(t, expect(t, fleet.Ctl("web1", "minion.restart"), 1).Stdout, "keeps running", reason)
		equal(t, "the answer", full(fleet, "web1", "cmd.run", "echo fine")["web1"].Text(), "fine")
	}
	minion.Configure("master_port: many")
	refused("master_port")
	minion.Configure("join_token: cut-short")
	refused("join_token")
	minion.Configure()
	install(t, script(t, "exit 0"), minion.Command[0])
	refused("not a Brine minion")
	install(t, minion.State("master.finger"), minion.Command[0])
	refused("does not start")
	if err := errors.Join(os.Remove(minion.Command[0]), os.Remove(minion.ConfigFile())); err != nil {
		t.Fatal(err)
	}
	refused("does not start")
	equal(t, "starts", starts(minion), 1)
}

func TestRestartLetsRunningJobsEndAndKeepsThoseThatArriveMeanwhile(t *testing.T) {
	fleet, minion := startPair(t)
	held, later := newGate(t), newGate(t)
	later.open()
	running := fleet.Async("web1", "cmd.run", held.command())
	held.awaitRuns(1)
	restart := fleet.Async("web1", "minion.restart")
	minion.AwaitLog("letting the running jobs end")
	arrived := fleet.Async("web1", "cmd.run", later.command(), "-t", "2")
	timeout := time.Now().Add(2 * time.Second)
	contains(t, expect(t, fleet.Ctl("web1", "minion.restart"), 1).Stdout, "already restarting")
	rig.Until(t, "the new job's timeout has passed", func() bool { return time.Now().After(timeout) })
	equal(t, "runs during the wait", later.runs(), 0)

	held.open()
	for _, jid := range []string{running, restart, arrived} {
		fleet.AwaitState(jid, "web1", jobs.Succeeded)
	}
	equal(t, "runs", later.runs(), 1)
	equal(t, "starts", starts(minion), 2)
}

func TestRestartWaitsNoLongerThanRestartWait(t *testing.T) {
	fleet := startMaster(t)
	fleet.Enrol(fleet.NewMinion("web1", "restart_wait: 200ms"))
	held := newGate(t)
	running := fleet.Async("web1", "cmd.run", held.command())
	held.awaitRuns(1)
	fleet.MustCtl("web1", "minion.restart")
	fleet.AwaitState(running, "web1", jobs.Interrupted)
}

func TestCancelledRestartDoesNotHappen(t *testing.T) {
	fleet, minion := startPair(t)
	held := newGate(t)
	fleet.Async("web1", "cmd.run", held.command())
	held.awaitRuns(1)
	restart := fleet.Async("web1", "minion.restart")
	minion.AwaitLog("letting the running jobs end")
	fleet.MustCtl("job", "cancel", restart)
	fleet.AwaitState(restart, "web1", jobs.Cancelled)
	held.open()
	fleet.MustCtl("web1", "cmd.run", "true")
	equal(t, "starts", starts(minion), 1)
}

func TestRestartCommandIsHonouredAndItsFailureReported(t *testing.T) {
	fleet := startMaster(t)
	minion := fleet.NewMinion("web1", `minion_restart_command: [sh, -c, 'echo no such unit; exit 5']`)
	fleet.Enrol(minion)
	contains(t, expect(t, fleet.Ctl("web1", "minion.restart"), 1).Stdout, "exited with 5", "no such unit")
	fleet.MustCtl("web1", "cmd.run", "true")

	// The command outlives the minion that it stops, and the test then plays the service manager.
	outlived := filepath.Join(t.TempDir(), "outlived")
	minion.Configure(fmt.Sprintf(`minion_restart_command: [sh, -c, 'kill $PPID; while kill -0 $PPID; do sleep 0.05; done; echo on; echo yes >%s']`, outlived))
	minion.Signal(syscall.SIGHUP)
	minion.AwaitLog("reloaded")
	restart := fleet.Async("web1", "minion.restart")
	equal(t, "the exit status", minion.Wait(), 0)
	rig.Until(t, "the command ends", func() bool { return len(rig.Lines(outlived)) > 0 })
	equal(t, "whether the job has ended", fleet.Job(restart).Done, false)
	minion.Start()
	fleet.AwaitState(restart, "web1", jobs.Succeeded)
}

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
