//go:build unix

package e2e

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"brine/internal/platform/statedir"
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
	minion.Configure("id: web9")
	refused("its id would be web9")
	minion.Configure("root_dir: elsewhere")
	refused("root_dir")
	minion.Configure("master_finger: " + strings.Repeat("ab", 32))
	refused("master_finger")
	// The check only reads this; it dials nobody.
	rig.WriteFile(t, minion.ConfigFile(), "root_dir: .\nid: web1\n")
	refused("no longer names the master")
	minion.Configure()
	equal(t, "the error", os.Rename(minion.State("minion.key"), minion.State("aside")), nil)
	refused("key has been removed")
	equal(t, "the error", os.Rename(minion.State("aside"), minion.State("minion.key")), nil)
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
	fleet.AwaitState(running, "web1", jobs.Running)
	held.open()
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

func TestStopCallsOffAPendingRestart(t *testing.T) {
	fleet := startMaster(t)
	ran, held := filepath.Join(t.TempDir(), "ran"), newGate(t)
	minion := fleet.NewMinion("web1", "minion_restart_command: [sh, -c, 'echo yes >"+ran+"']")
	fleet.Enrol(minion)
	fleet.Async("web1", "cmd.run", held.command())
	held.awaitRuns(1)
	restart := fleet.Async("web1", "minion.restart")
	minion.AwaitLog("letting the running jobs end")
	minion.Signal(syscall.SIGTERM)
	contains(t, fleet.AwaitState(restart, "web1", jobs.Failed).Text(), "told to stop")
	held.open()
	equal(t, "the exit status", minion.Wait(), 0)
	equal(t, "runs of the restart command", len(rig.Lines(ran)), 0)
}

func TestRestartCommandThatStopsNothingLeavesTheMinionInReach(t *testing.T) {
	fleet := startMaster(t)
	minion := fleet.NewMinion("web1", "minion_restart_command: ['true']")
	fleet.Enrol(minion)
	restart := fleet.Async("web1", "minion.restart")
	minion.AwaitLog(`"restarting"`)
	contains(t, fleet.MustCtl("web1", "saltutil.running"), restart)
	fleet.MustCtl("web1", "saltutil.term_job", restart)
	fleet.MustCtl("web1", "cmd.run", "true")
	equal(t, "the restart's state", fleet.Job(restart).Targets["web1"].State, jobs.Cancelled)
}

func TestHangupsDuringARestartDoNotKillTheMinion(t *testing.T) {
	fleet, minion := startPair(t)
	restart := fleet.BeginCtl("web1", "minion.restart")
	for hangups := time.NewTicker(time.Millisecond); restart.Running() && minion.Running(); <-hangups.C {
		minion.Signal(syscall.SIGHUP)
	}
	equal(t, "whether the minion runs", minion.Running(), true)
	expect(t, restart.Wait(), 0)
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
