package packages

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"brine/minion/internal/proc"
)

// The real dpkg works on a database of its own here, whose journal has a package that was being configured.
func TestAnInterruptedDpkgIsFinishedFirst(t *testing.T) {
	if _, err := exec.LookPath("dpkg"); err != nil {
		t.Skip(err)
	}
	database := t.TempDir()
	t.Setenv("DPKG_ADMINDIR", database)
	t.Setenv("DPKG_FORCE", "not-root,bad-path")
	t.Setenv("HOME", database)
	for name, content := range map[string]string{
		".dpkg.cfg": "log /dev/null\n", "status": "", "info/shop.list": "",
		"updates/0000": "Package: shop\nStatus: install ok half-configured\nVersion: 1\nArchitecture: all\n" +
			"Maintainer: none\nDescription: none\n",
		"apt-get": "#!/bin/sh\ntest ! -e $DPKG_ADMINDIR/updates/0000\n",
	} {
		path := filepath.Join(database, name)
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755))
		if err != nil {
			t.Fatal(err)
		}
	}
	tree := proc.NewRunner(proc.Options{}).NewTree(t.Name())
	defer tree.Close()
	manager := apt{frontend: frontend{tree: tree, program: filepath.Join(database, "apt-get")}}
	if err := manager.upgrade(t.Context(), nil, Options{}); err != nil {
		t.Fatal(err)
	}
	status, _ := os.ReadFile(filepath.Join(database, "status"))
	if !strings.Contains(string(status), "install ok installed") {
		t.Errorf("the status is %q", status)
	}
}
