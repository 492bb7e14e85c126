//go:build wine && linux

package wine

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"brine/jobs"
	"brine/test/rig"
)

// expectNewProcess checks that another process answers the very next ping.
func (h *host) expectNewProcess(before string) {
	h.t.Helper()
	expectAnswer(h.t, h.call("test.ping"), jobs.Succeeded, "true")
	if h.pid() == before {
		h.t.Fatalf("the minion is still process %s", before)
	}
}

// upgradeTo returns the words of a job that installs one of the built programs.
func (h *host) upgradeTo(program string, options ...string) []string {
	source := h.dir + "/download.exe"
	h.place(program, source)
	return append([]string{"minion.upgrade", "source=" + windowsPath(source), fmt.Sprintf("sha256=%x", sha256.Sum256([]byte(read(source))))}, options...)
}

func (h *host) binaryIs(program string) bool {
	return read(h.binary) == read(filepath.Join(bin, program))
}

func (h *host) expectRelease(release, program string) {
	h.t.Helper()
	expectAnswer(h.t, h.call("grains.get", "brineversion"), jobs.Succeeded, release)
	if !h.binaryIs(program) {
		h.t.Errorf("the binary on disk is not %s", program)
	}
}

func TestRestartComesBack(t *testing.T) {
	inBothModes(t, func(t *testing.T, h *host, start func()) {
		start()
		for range 2 {
			before := h.pid()
			expectAnswer(t, h.call("minion.restart"), jobs.Succeeded, "The minion has restarted")
			h.expectNewProcess(before)
		}
		before := h.pid()
		rig.WriteFile(t, h.conf+"/minion.d/bad.conf", "master_port: many\n")
		expectAnswer(t, h.call("minion.restart"), jobs.Failed, "bad.conf: line 1")
		if h.pid() != before {
			t.Error("the minion restarted into a bad configuration")
		}
	})
}

func TestRestartOfItsOwnServiceComesBack(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	h.install()
	before := h.pid()
	expectAnswer(t, h.call("service.restart", h.service), jobs.Succeeded, "true")
	h.expectNewProcess(before)
	if !h.serviceIs("RUNNING") {
		t.Error("the new process is not the service")
	}
}

func TestServiceInstallsStopsAndUninstalls(t *testing.T) {
	h := newHost(t)
	h.install()
	expectAnswer(t, h.call("service.enabled", h.service), jobs.Succeeded, "true")
	if log := read(h.state + "/minion.log"); !strings.Contains(log, "minion is ready") {
		t.Errorf("the log has %q", log)
	}
	h.Async(id, "cmd.run", h.actor("idle", h.dir)+" job")
	h.awaitActors("job")
	began := time.Now()
	rig.Run(t, wineRun, "sc", "stop", h.service)
	rig.Until(t, "the service has stopped", func() bool { return h.serviceIs("STOPPED") })
	if took := time.Since(began); took > 10*time.Second {
		t.Errorf("stopping took %v", took)
	}
	h.AwaitConnected(id, false)
	expect(t, h.minion("service", "install", "--name", h.service), 1, "exists already")

	rig.Run(t, wineRun, "sc", "start", h.service)
	h.AwaitConnected(id, true)
	expect(t, h.minion("service", "uninstall", "--name", h.service), 0, "")
	h.AwaitConnected(id, false)
	rig.Until(t, "the service is gone", func() bool {
		return strings.Contains(h.minion("service", "uninstall", "--name", h.service).Stderr, "is not installed")
	})
	if read(h.state+"/minion.key") == "" {
		t.Error("the key is gone")
	}
}

func TestServiceThatCannotStartIsNotInstalled(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	must(t, os.MkdirAll(h.state+"/minion.log", 0o755))
	expect(t, h.minion("service", "install", "--name", h.service), 1, "was not installed")
	must(t, os.Remove(h.state+"/minion.log"))
	rig.Until(t, "the service is gone", func() bool { return !h.serviceIs("STATE") })
	h.install()
}

func TestUpgradeComesBack(t *testing.T) {
	inBothModes(t, func(t *testing.T, h *host, start func()) {
		start()
		expectAnswer(t, h.call(h.upgradeTo("newer.exe")...), jobs.Succeeded, "has been upgraded")
		h.expectRelease(newRelease, "newer.exe")
		expectAnswer(t, h.call(h.upgradeTo("minion.exe")...), jobs.Succeeded, "has been upgraded")
		h.expectRelease(oldRelease, "minion.exe")
	})
}

func TestUpgradeThatCrashesIsUndone(t *testing.T) {
	inBothModes(t, func(t *testing.T, h *host, start func()) {
		start()
		expectAnswer(t, h.call(h.upgradeTo("actor.exe", "wait=3")...), jobs.Failed, "was put back")
		h.expectRelease(oldRelease, "minion.exe")
	})
}

func TestUpgradeThatHangsIsUndone(t *testing.T) {
	inBothModes(t, func(t *testing.T, h *host, start func()) {
		start()
		rig.WriteFile(t, h.dir+"/hang", "")
		jid := h.Async(append([]string{id}, h.upgradeTo("actor.exe", "wait=8")...)...)
		h.awaitActors("hung")
		expectAnswer(t, h.AwaitState(jid, id, jobs.Failed), jobs.Failed, "was put back")
		h.expectRelease(oldRelease, "minion.exe")
	})
}

func TestUpgradeThatNeverSignsInIsUndone(t *testing.T) {
	inBothModes(t, func(t *testing.T, h *host, start func()) {
		relay, err := h.NewRelay("127.0.0.2")
		must(t, err)
		h.configure("127.0.0.2")
		start()
		// A running job holds the upgrade back until the network is silent.
		h.AwaitState(h.Async(id, "cmd.run", h.actor("await", h.dir+"/go")), id, jobs.Running)
		jid := h.Async(append([]string{id}, h.upgradeTo("newer.exe", "wait=8")...)...)
		h.AwaitState(jid, id, jobs.Running)
		relay.Silence()
		before := h.pid()
		rig.WriteFile(t, h.dir+"/go", "")
		rig.Until(t, "the new binary runs", func() bool { return h.pid() != before && h.binaryIs("newer.exe") })
		rig.Until(t, "the old binary is back", func() bool { return h.binaryIs("minion.exe") })
		relay.Cut()
		relay.Resume()
		expectAnswer(t, h.AwaitState(jid, id, jobs.Failed), jobs.Failed, "was put back")
		h.expectRelease(oldRelease, "minion.exe")
	})
}
