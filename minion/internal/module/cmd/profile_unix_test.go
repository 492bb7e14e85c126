//go:build unix

package cmd

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestACommandDoesNotRunWithoutItsSlowProfile(t *testing.T) {
	needRoot(t)
	home := t.TempDir()
	writeFile(t, filepath.Join(home, ".profile"), "exec sleep 60\n")
	getent := writeFile(t, filepath.Join(home, "getent"), fmt.Sprintf("#!/bin/sh\necho root:x:0:0::%s:/bin/sh\n", home))
	if err := os.Chmod(getent, 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", home+":"+os.Getenv("PATH"))
	got := (minion{}).try(t, "cmd.run", "touch ran", "runas=root", "shell=/bin/sh", "timeout=0.3")
	if got.err == nil || !strings.Contains(got.err.Error(), "the profile of root took over") {
		t.Errorf("got %+v", got)
	}
	if _, err := os.Stat(filepath.Join(home, "ran")); err == nil {
		t.Error("the command ran")
	}
}
