//go:build wine && linux

package wine

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"brine/jobs"
	"brine/test/rig"
)

// Wine stores no access lists. It turns one into a Unix mode, and makes one up
// from the mode and the Unix owner, with "others" as Everyone.

const nobody = 65534

func (h *host) expectClosed(paths ...string) {
	h.t.Helper()
	for _, path := range paths {
		info, err := os.Stat(path)
		must(h.t, err)
		list := rig.Run(h.t, wineRun, windowsPath(h.dir+"/the actor.exe"), "access", windowsPath(path)).Stdout
		if info.Mode().Perm()&0o007 != 0 || !strings.Contains(list, ";SY)") || strings.Contains(list, ";WD)") {
			h.t.Errorf("%s has the mode %v and the list %s", path, info.Mode(), list)
		}
	}
}

func TestInstallClosesStateAndConfigurationToEveryone(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	rig.WriteFile(t, h.conf+"/minion.d/site.conf", "log_level: info\n")
	must(t, os.MkdirAll(h.state, 0o755))
	h.install()
	h.expectClosed(h.state, h.conf+"/minion", h.conf+"/minion.d", h.conf+"/minion.d/site.conf")
}

func TestDefaultFoldersAreClosedAndNeverTakenFromAUser(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	root := filepath.Join(driveC, "ProgramData", "Brine")
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	minion := func(args ...string) rig.Result {
		return rig.Run(t, append([]string{wineRun, windowsPath(h.binary)}, args...)...)
	}
	rig.WriteFile(t, root+"/conf/minion", strings.TrimPrefix(h.settings("127.0.0.1"), "root_dir: .\n"))
	must(t, os.Chmod(root, 0o777))
	must(t, os.Chmod(root+"/conf", 0o777))
	if os.Geteuid() == 0 {
		must(t, os.Chown(root, nobody, nobody))
		expect(t, minion("service", "install"), 78, `C:\ProgramData\Brine belongs to`)
		must(t, os.Chown(root, 0, 0))
	}
	t.Cleanup(func() { minion("service", "uninstall") })
	expect(t, minion("service", "install"), 0, "")
	h.AwaitConnected(id, true)
	expectAnswer(t, h.call("service.status", "brine-minion"), jobs.Succeeded, "true")
	h.expectClosed(root, root+"/conf", root+"/var/lib/brine/minion")
}

func TestWhatAnotherUserControlsIsRefused(t *testing.T) {
	t.Parallel()
	h := newHost(t)
	rig.WriteFile(t, h.conf+"/minion.d/site.conf", "log_level: info\n")
	rig.WriteFile(t, h.state+"/planted", "")
	for _, path := range []string{h.dir, h.conf, h.conf + "/minion", h.conf + "/minion.d", h.conf + "/minion.d/site.conf", h.conf + "/var", h.state + "/planted"} {
		must(t, os.Chmod(path, 0o777))
		if got := h.minion(); got.Status == 0 || !strings.Contains(got.Stderr, windowsPath(path)+" can be changed by Everyone") {
			t.Errorf("with %s open: %+v", path, got)
		}
		must(t, os.Chmod(path, 0o755))
	}
	must(t, os.Chmod(h.binary, 0o777))
	expect(t, h.minion("service", "install", "--name", h.service), 1, "cannot safely run this binary")

	if os.Geteuid() != 0 {
		t.Skip("only root can give a file away")
	}
	for _, path := range []string{h.conf + "/minion.d/site.conf", h.conf + "/var", h.state, h.state + "/planted"} {
		must(t, os.Chown(path, nobody, nobody))
		if got := h.minion(); got.Status == 0 || !strings.Contains(got.Stderr, windowsPath(path)+" belongs to") {
			t.Errorf("with %s given away: %+v", path, got)
		}
		must(t, os.Chown(path, 0, 0))
	}
}
