// Package tooltest has what the tests of the tool states share.
package tooltest

import (
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/proc"
)

// Need skips a test unless the programs are installed.
func Need(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := proc.LookPath(program); err != nil {
			t.Skip(err)
		}
	}
}

// Self returns the name of the user who runs the test.
func Self(t *testing.T) string {
	self, err := user.Current()
	if err != nil {
		t.Skip(err)
	}
	return self.Username
}

// Nobody returns the id of the user nobody, and a folder that it can enter. It skips a test that is not root's.
func Nobody(t *testing.T) (uid int, folder string) {
	nobody, err := user.Lookup("nobody")
	if err != nil || os.Geteuid() != 0 {
		t.Skip("this needs root, and the user nobody")
	}
	uid, err = strconv.Atoi(nobody.Uid)
	Must(t, err)
	folder = t.TempDir()
	Must(t, os.Chmod(filepath.Dir(folder), 0o755))
	return uid, folder
}

// StandIn puts a shell script first on the PATH.
func StandIn(t *testing.T, program, script string) {
	folder := t.TempDir()
	Must(t, os.WriteFile(filepath.Join(folder, program), []byte("#!/bin/sh\n"+script), 0o755))
	t.Setenv("PATH", folder+string(os.PathListSeparator)+os.Getenv("PATH"))
}

// Must ends the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Write makes a file, and the folders above it.
func Write(t *testing.T, path, content string) {
	t.Helper()
	Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	Must(t, os.WriteFile(path, []byte(content), 0o644))
}

// Holds checks a file's content.
func Holds(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %q, not %q (%v)", path, got, want, err)
	}
}

// Lacks checks that there is nothing at a path.
func Lacks(t *testing.T, path string) {
	t.Helper()
	if _, err := os.Lstat(path); err == nil {
		t.Errorf("%s exists", path)
	}
}

// Changes checks that a state succeeded with these changes, as Python prints them.
func Changes(t *testing.T, got oldstate.Result, want string) {
	t.Helper()
	if changes := value.Repr(got.Changes); got.Outcome != oldstate.Succeeded || changes != want {
		t.Errorf("outcome %d (%s) with\n%s, not\n%s", got.Outcome, got.Comment, changes, want)
	}
}

// Fails checks that a state failed, with these words in its comment.
func Fails(t *testing.T, got oldstate.Result, words string) {
	t.Helper()
	if got.Outcome != oldstate.Failed || !strings.Contains(got.Comment, words) {
		t.Errorf("outcome %d, and %q is wanted in: %s", got.Outcome, words, got.Comment)
	}
}

// Pends checks that a test run found something to change.
func Pends(t *testing.T, got oldstate.Result) {
	t.Helper()
	if got.Outcome != oldstate.Pending {
		t.Errorf("outcome %d: %s", got.Outcome, got.Comment)
	}
}
