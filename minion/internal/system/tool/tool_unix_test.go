//go:build unix

package tool

import (
	"strings"
	"testing"
	"time"

	"brine/minion/internal/proc"
)

func TestOutputAndErrors(t *testing.T) {
	tree := proc.NewRunner(proc.Options{}).NewTree(t.Name())
	defer tree.Close()
	hide := func(text string) string { return strings.ReplaceAll(text, "hunter2", "*") }
	for _, c := range []struct {
		tool                    Tool
		script, stdout, failure string
		status                  int
	}{
		{Tool{}, "printf fine; echo noise >&2", "fine", "", 0},
		{Tool{}, "printf part; echo no such unit >&2; exit 5", "part", "sh exited with status 5: no such unit", 5},
		{Tool{Name: "x", Redact: hide}, "echo hunter2 >&2; exit 1", "", "x exited with status 1: *", 1},
		{Tool{MergeStderr: true}, "printf log >&2; exit 2", "log", "sh exited with status 2", 2},
		{Tool{MergeStderr: true, QuoteStdout: true}, "printf log; exit 2", "log", "sh exited with status 2: log", 2},
		{Tool{MaxOutput: 2}, "printf long", "lo", "sh wrote more than 2 bytes", 0},
		{Tool{MaxOutput: 2, MergeStderr: true}, "printf long", "lo", "", 0},
		{Tool{Timeout: time.Millisecond}, "exec sleep 600", "", "sh timed out", 0},
	} {
		c.tool.Tree = tree
		stdout, err := c.tool.Output(t.Context(), "/bin/sh", "-c", c.script)
		failure := ""
		if err != nil {
			failure = err.Error()
		}
		if stdout != c.stdout || failure != c.failure || ExitStatus(err) != c.status {
			t.Errorf("%s: got %q, %q and the status %d", c.script, stdout, failure, ExitStatus(err))
		}
	}
	_, err := Query(t.Context(), tree, "/bin/sh", "-c", "echo https://ann:hunter2@localhost/ >&2; exit 1")
	if ExitStatus(err) != 1 || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}
