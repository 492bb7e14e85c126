//go:build unix

package cmd

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/oldstate/statetest"
)

// changes prints a result's changes without the pid.
func changes(result oldstate.Result) string {
	if result.Changes == nil {
		return "{}"
	}
	result.Changes.Delete(value.Text("pid"))
	return value.Repr(result.Changes)
}

func TestRun(t *testing.T) {
	t.Setenv("SHELL", "/bin/sh")
	bed := statetest.New(t, States())
	for _, c := range []struct {
		arguments string
		outcome   oldstate.Outcome
		changes   string
	}{
		{`name: "echo $A; cat >&2; umask", env: [A: 1], stdin: fed, umask: 077`, oldstate.Succeeded, `{'retcode': 0, 'stdout': '1\n0077', 'stderr': 'fed'}`},
		{`name: exit 3`, oldstate.Failed, `{'retcode': 3, 'stdout': '', 'stderr': ''}`},
		{`name: exit 3, ignore_retcode: True`, oldstate.Failed, `{'retcode': 3, 'stdout': '', 'stderr': ''}`},
		{`name: exit 3, success_retcodes: [3]`, oldstate.Succeeded, `{'retcode': 0, 'stdout': '', 'stderr': ''}`},
		{`name: echo it exists; exit 3, success_stdout: exists`, oldstate.Succeeded, `{'retcode': 0, 'stdout': 'it exists', 'stderr': ''}`},
		{`name: echo it exists; exit 3, success_stderr: exists`, oldstate.Failed, `{'retcode': 3, 'stdout': 'it exists', 'stderr': ''}`},
		{`name: echo hush, hide_output: True`, oldstate.Succeeded, `{'retcode': 0, 'stdout': '', 'stderr': ''}`},
		{`name: "true", bg: True`, oldstate.Succeeded, `{'retcode': None, 'stdout': '', 'stderr': ''}`},
		{`name: exec sleep 60, timeout: 0.05`, oldstate.Failed, `{'retcode': 1, 'stdout': '', 'stderr': ''}`},
		{`name: exec sleep 60, timeout: 0.05, ignore_timeout: True`, oldstate.Succeeded, `{'retcode': 0, 'stdout': '', 'stderr': ''}`},
		{`name: "true", cwd: /no/such/folder`, oldstate.Failed, `{}`},
		{`name: "true", root: /srv`, oldstate.Failed, `{}`},
		{`name: "true", stateful: True`, oldstate.Succeeded, `{}`},
		{`name: echo changed=no, stateful: True`, oldstate.Succeeded, `{}`},
		{`name: echo changed=no; exit 1, stateful: True`, oldstate.Failed, `{}`},
		{`name: echo work; echo changed=yes a=b=c, stateful: True`, oldstate.Succeeded, `{'changed': 'yes', 'a': 'b=c', 'retcode': 0, 'stdout': 'work', 'stderr': ''}`},
		{`name: echo changed=yes key=hush, stateful: True, hide_output: True`, oldstate.Succeeded, `{'retcode': 0, 'stdout': '', 'stderr': ''}`},
		{`name: cat, stdin: '{"changed": true, "n": 2}', stateful: True`, oldstate.Succeeded, `{'changed': True, 'n': 2, 'retcode': 0, 'stdout': '', 'stderr': ''}`},
		{`name: echo done, stateful: True`, oldstate.Failed, `{'retcode': 0, 'stdout': 'done', 'stderr': ''}`},
		{`name: echo changed=maybe, stateful: True`, oldstate.Failed, `{'retcode': 0, 'stdout': 'changed=maybe', 'stderr': ''}`},
	} {
		if got := bed.Apply("cmd.run", "{"+c.arguments+"}"); got.Outcome != c.outcome || changes(got) != c.changes {
			t.Errorf("%s: outcome %d, changes %s, comment %s", c.arguments, got.Outcome, changes(got), got.Comment)
		}
	}
}

func TestOnlyARealRunOrAReactionRuns(t *testing.T) {
	bed, folder := statetest.New(t, States()), t.TempDir()
	arguments := "{name: touch ran, cwd: " + folder + "}"
	for _, got := range []oldstate.Result{
		bed.Test("cmd.run", arguments), bed.React("cmd.wait", arguments, true),
		bed.Test("cmd.run", "{name: touch ran, cwd: /no/such/folder, runas: not-yet}"),
	} {
		if got.Outcome != oldstate.Pending || got.Changes.Len() != 0 {
			t.Errorf("got %+v", got)
		}
	}
	if got := bed.Apply("cmd.wait", arguments); got.Outcome != oldstate.Succeeded || got.Changes.Len() != 0 {
		t.Errorf("got %+v", got)
	}
	got := bed.Test("cmd.run", "{name: touch ran, cwd: "+folder+", stateful: [test_name: echo changed=yes comment=due]}")
	if got.Outcome != oldstate.Pending || got.Comment != "due" {
		t.Errorf("got %+v", got)
	}
	if _, err := os.Stat(filepath.Join(folder, "ran")); err == nil {
		t.Fatal("the command ran")
	}
	bed.React("cmd.wait", arguments, false)
	if _, err := os.Stat(filepath.Join(folder, "ran")); err != nil {
		t.Fatal(err)
	}
}

func TestLiveOutput(t *testing.T) {
	var live strings.Builder
	watched := States()[0]
	watched.Run = func(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
		call.Live = &live
		return runCommand(ctx, call)
	}
	bed := statetest.New(t, []oldstate.Function{watched})
	bed.Apply("cmd.run", "name: echo shown")
	bed.Apply("cmd.run", "{name: echo hush, hide_output: True}")
	if live.String() != "shown\n" {
		t.Errorf("a watcher saw %q", live.String())
	}
}

func TestADaemonDoesNotHoldTheState(t *testing.T) {
	got := statetest.New(t, States()).Apply("cmd.run", "name: sleep 600 & echo $!")
	stdout, _ := got.Changes.Get("stdout")
	pid, err := strconv.Atoi(strings.TrimSpace(value.Str(stdout)))
	if err != nil {
		t.Fatalf("got %+v", got)
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Errorf("the daemon did not live on: %v", err)
	}
}
