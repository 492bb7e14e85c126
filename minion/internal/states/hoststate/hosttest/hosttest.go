// Package hosttest has what the tests of the host's states share.
package hosttest

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"brine/internal/state"

	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/oldstate/statetest"
)

// Host is a bed with a folder of files and stand-in programs.
type Host struct {
	*statetest.Bed
	T   *testing.T
	Dir string
}

// New gives functions the folder.
func New(t *testing.T, functions func(dir string) []oldstate.Function) Host {
	dir := t.TempDir()
	return Host{statetest.New(t, functions(dir)), t, dir}
}

// OneRun makes every call of the functions a state of the same run.
func OneRun(t *testing.T, functions []oldstate.Function) []oldstate.Function {
	run := &state.Run{}
	for i, function := range functions {
		functions[i].Run = func(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
			run.Scope = call.Scope
			call.Run = run
			return function.Run(ctx, call)
		}
	}
	return functions
}

// Write makes a file in the folder.
func (h Host) Write(path, content string) {
	h.T.Helper()
	path = filepath.Join(h.Dir, path)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		h.T.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		h.T.Fatal(err)
	}
}

// Holds checks a file of the folder. One that is missing holds "(none)".
func (h Host) Holds(path, want string) {
	h.T.Helper()
	got, err := os.ReadFile(filepath.Join(h.Dir, path))
	if os.IsNotExist(err) {
		got = []byte("(none)")
	}
	if string(got) != want {
		h.T.Errorf("%s holds:\n%s\nwant:\n%s", path, got, want)
	}
}

// StandIn puts shell scripts first on the PATH. They run in the folder, and `log` notes their command line for Ran.
func (h Host) StandIn(script string, programs ...string) {
	for _, program := range programs {
		h.Write("bin/"+program, "#!/bin/sh\ncd '"+h.Dir+"'\nline=\""+program+" $*\"\nlog() { printf '%s\\n' \"$line\" >>log; }\n"+script+"\n")
	}
	h.T.Setenv("PATH", filepath.Join(h.Dir, "bin")+":/usr/bin:/bin")
}

// Ran checks what was logged since the last check, with DIR for the folder.
func (h Host) Ran(want ...string) {
	h.T.Helper()
	log, _ := os.ReadFile(filepath.Join(h.Dir, "log"))
	if got := strings.ReplaceAll(strings.TrimSpace(string(log)), h.Dir, "DIR"); got != strings.Join(want, "\n") {
		h.T.Errorf("ran:\n%s\nwant:\n%s", got, strings.Join(want, "\n"))
	}
	h.Write("log", "")
}

// Gives checks that a state succeeded with these changes, in Python's notation.
func (h Host) Gives(result oldstate.Result, changes string) {
	h.T.Helper()
	h.check(result, oldstate.Succeeded, changes)
}

// Predicts checks that a test run found these changes to make.
func (h Host) Predicts(result oldstate.Result, changes string) {
	h.T.Helper()
	h.check(result, oldstate.Pending, changes)
}

func (h Host) check(result oldstate.Result, outcome oldstate.Outcome, changes string) {
	h.T.Helper()
	got := "{}"
	if result.Changes != nil {
		got = value.Repr(result.Changes)
	}
	if result.Outcome != outcome || got != changes {
		h.T.Errorf("got the outcome %d, want %d: %s\n got %s\nwant %s", result.Outcome, outcome, result.Comment, got, changes)
	}
}

// Fails checks that a state failed with a comment that has this text.
func (h Host) Fails(result oldstate.Result, text string) {
	h.T.Helper()
	if result.Outcome != oldstate.Failed || !strings.Contains(result.Comment, text) {
		h.T.Errorf("got the outcome %d and %q, want a failure with %q", result.Outcome, result.Comment, text)
	}
}

// Warns checks that a warning has this text.
func (h Host) Warns(result oldstate.Result, text string) {
	h.T.Helper()
	if !strings.Contains(strings.Join(result.Warnings, "\n"), text) {
		h.T.Errorf("got the warnings %q (%s), want %q", result.Warnings, result.Comment, text)
	}
}
