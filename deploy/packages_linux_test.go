package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// beforeInstall builds the minion's first script around a stand-in for the program, which refuses
// if $REFUSE is set. The script looks under dir in place of the host's own folders.
func beforeInstall(t *testing.T, dir string) string {
	t.Helper()
	for _, program := range []string{"master", "minion", "ctl"} {
		write(t, filepath.Join(dir, "bin", program), "#!/bin/sh\n"+`echo "asked to $*" >&2; [ -z "$REFUSE" ]`+"\n")
	}
	build := exec.Command("packages/build", "deb", filepath.Join(dir, "bin"), dir,
		"sh", "-c", `cp minion-before_install "$0"`, dir)
	build.Env = append(os.Environ(), "VERSION=1")
	if printed, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
	path := filepath.Join(dir, "minion-before_install")
	inDir := strings.NewReplacer("/usr/lib/$", dir+"/$", " /proc/[", " "+dir+"/proc/[", "/var/lib/brine", dir+"/state")
	write(t, path, inDir.Replace(read(t, path)))
	return path
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestAnUpgradeStopsIfTheNewVersionRefusesAndTheDaemonRuns(t *testing.T) {
	dir := t.TempDir()
	script := beforeInstall(t, dir)
	for _, test := range []struct {
		// step is what dpkg or rpm passes.
		step, refuse, process string
		goesOn                bool
	}{
		{"upgrade", "", "brine-minion", true},
		{"upgrade", "yes", "brine-minion", false},
		{"2", "yes", "brine-minion", false},
		{"upgrade", "yes", "brine-master", true},
	} {
		write(t, filepath.Join(dir, "proc", "7", "comm"), test.process+"\n")
		run := exec.Command("sh", script, test.step)
		run.Env = append(os.Environ(), "REFUSE="+test.refuse)
		printed, err := run.CombinedOutput()
		left, _ := filepath.Glob(filepath.Join(dir, "brine-minion.*"))
		if (err == nil) != test.goesOn || !strings.Contains(string(printed), "asked to check --probe") || len(left) > 0 {
			t.Errorf("%+v: got %v, leaving %v, after\n%s", test, err, left, printed)
		}
	}
}
