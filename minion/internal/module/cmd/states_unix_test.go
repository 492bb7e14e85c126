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

	"brine/internal/function"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/module/moduletest"
)

// changes prints a result's changes without the pid.
func changes(result state.Result) string {
	if result.Changes == nil {
		return "{}"
	}
	result.Changes.Delete(value.Text("pid"))
	return value.Repr(result.Changes)
}

func TestRun(t *testing.T) {
	t.Setenv("SHELL", "/bin/sh")
	bed := moduletest.New(t, Module(Options{}))
	for _, c := range []struct {
		arguments string
		outcome   state.Outcome
		changes   string
	}{
		{`name: "echo $A; cat >&2; umask", env: [A: 1], stdin: fed, umask: 077`, state.Succeeded, `{'retcode': 0, 'stdout': '1\n0077', 'stderr': 'fed'}`},
		{`name: exit 3`, state.Failed, `{'retcode': 3, 'stdout': '', 'stderr': ''}`},
		{`name: exit 3, ignore_retcode: True`, state.Failed, `{'retcode': 3, 'stdout': '', 'stderr': ''}`},
		{`name: exit 3, success_retcodes: [3]`, state.Succeeded, `{'retcode': 0, 'stdout': '', 'stderr': ''}`},
		{`name: echo it exists; exit 3, success_stdout: exists`, state.Succeeded, `{'retcode': 0, 'stdout': 'it exists', 'stderr': ''}`},
		{`name: echo it exists; exit 3, success_stderr: exists`, state.Failed, `{'retcode': 3, 'stdout': 'it exists', 'stderr': ''}`},
		{`name: echo hush, hide_output: True`, state.Succeeded, `{'retcode': 0, 'stdout': '', 'stderr': ''}`},
		{`name: "true", bg: True`, state.Succeeded, `{'retcode': None, 'stdout': '', 'stderr': ''}`},
		{`name: exec sleep 60, timeout: 0.05`, state.Failed, `{'retcode': 1, 'stdout': '', 'stderr': ''}`},
		{`name: exec sleep 60, timeout: 0.05, ignore_timeout: True`, state.Succeeded, `{'retcode': 0, 'stdout': '', 'stderr': ''}`},
		{`name: "true", cwd: /no/such/folder`, state.Failed, `{}`},
		{`name: "true", root: /srv`, state.Failed, `{}`},
		{`name: "true", stateful: True`, state.Succeeded, `{}`},
		{`name: echo changed=no, stateful: True`, state.Succeeded, `{}`},
		{`name: echo changed=no; exit 1, stateful: True`, state.Failed, `{}`},
		{`name: echo work; echo changed=yes a=b=c, stateful: True`, state.Succeeded, `{'changed': 'yes', 'a': 'b=c', 'retcode': 0, 'stdout': 'work', 'stderr': ''}`},
		{`name: echo changed=yes key=hush, stateful: True, hide_output: True`, state.Succeeded, `{'retcode': 0, 'stdout': '', 'stderr': ''}`},
		{`name: cat, stdin: '{"changed": true, "n": 2}', stateful: True`, state.Succeeded, `{'changed': True, 'n': 2, 'retcode': 0, 'stdout': '', 'stderr': ''}`},
		{`name: echo done, stateful: True`, state.Failed, `{'retcode': 0, 'stdout': 'done', 'stderr': ''}`},
		{`name: echo changed=maybe, stateful: True`, state.Failed, `{'retcode': 0, 'stdout': 'changed=maybe', 'stderr': ''}`},
	} {
		if got := bed.Apply("cmd.run", "{"+c.arguments+"}"); got.Outcome != c.outcome || changes(got) != c.changes {
			t.Errorf("%s: outcome %d, changes %s, comment %s", c.arguments, got.Outcome, changes(got), got.Comment)
		}
	}
}

func TestOnlyARealRunOrAReactionRuns(t *testing.T) {
	bed, folder := moduletest.New(t, Module(Options{})), t.TempDir()
	arguments := "{name: touch ran, cwd: " + folder + "}"
	for _, got := range []state.Result{
		bed.Test("cmd.run", arguments), bed.React("cmd.wait", arguments, true),
		bed.Test("cmd.run", "{name: touch ran, cwd: /no/such/folder, runas: not-yet}"),
	} {
		if got.Outcome != state.Pending || got.Changes.Len() != 0 {
			t.Errorf("got %+v", got)
		}
	}
	if got := bed.Apply("cmd.wait", arguments); got.Outcome != state.Succeeded || got.Changes.Len() != 0 {
		t.Errorf("got %+v", got)
	}
	got := bed.Test("cmd.run", "{name: touch ran, cwd: "+folder+", stateful: [test_name: echo changed=yes comment=due]}")
	if got.Outcome != state.Pending || got.Comment != "due" {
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
	bed := moduletest.New(t, Module(Options{}))
	plan := bed.Module.States[0].Plan
	bed.Module.States[0].Plan = func(ctx context.Context, host *module.Host, args function.Args) (state.Plan, error) {
		host.Live = &live
		return plan(ctx, host, args)
	}
	bed.Apply("cmd.run", "name: echo shown")
	bed.Apply("cmd.run", "{name: echo hush, hide_output: True}")
	if live.String() != "shown\n" {
		t.Errorf("a watcher saw %q", live.String())
	}
}

func TestADaemonDoesNotHoldTheState(t *testing.T) {
	got := moduletest.New(t, Module(Options{})).Apply("cmd.run", "name: sleep 600 & echo $!")
	stdout, _ := got.Changes.Get("stdout")
	pid, err := strconv.Atoi(strings.TrimSpace(value.Str(stdout)))
	if err != nil {
		t.Fatalf("got %+v", got)
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Errorf("the daemon did not live on: %v", err)
	}
}
