//go:build unix

package services

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"brine/minion/internal/proc"
	"brine/minion/internal/system/tool"
)

// maxMessage bounds what is kept of the output of a tool that changes something.
const maxMessage = 1 << 20

// tools runs a manager's programs.
type tools struct {
	tree *proc.Tree
}

// change runs a program that must succeed. The error quotes both of its
// streams, since init scripts complain on either.
func (t tools) change(ctx context.Context, timeout time.Duration, argv ...string) error {
	_, err := tool.Tool{
		Tree: t.tree, Name: argv[0], Dir: "/", Timeout: timeout, MergeStderr: true, QuoteStdout: true,
		MaxOutput: maxMessage,
	}.Output(ctx, argv...)
	return err
}

// test runs a program that answers with its exit status.
func (t tools) test(ctx context.Context, argv ...string) (yes bool, stdout string, err error) {
	stdout, err = tool.Query(ctx, t.tree, argv...)
	if tool.ExitStatus(err) > 0 {
		return false, stdout, nil
	}
	return err == nil, stdout, err
}

// detach starts a program that outlives the job. The minion's own stop script
// needs this: it waits for the minion, which first ends the jobs that still run.
func (t tools) detach(ctx context.Context, argv ...string) error {
	_, err := t.tree.Run(ctx, proc.Command{Argv: argv, Dir: "/", Background: true})
	return err
}

// hasProcess takes pgrep's options and pattern. It passes over this process,
// whose command line holds the pattern under `minion call`.
func (t tools) hasProcess(ctx context.Context, arguments ...string) (bool, error) {
	const noMatch = 1
	stdout, err := tool.Query(ctx, t.tree, append([]string{"pgrep", "-f"}, arguments...)...)
	if tool.ExitStatus(err) == noMatch {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("cannot look for sig: %w", err)
	}
	return slices.ContainsFunc(strings.Fields(stdout), func(pid string) bool { return !isOwnPID(pid) }), nil
}

func mustBeInstalled(ctx context.Context, manager Manager, name Name) error {
	installed, err := manager.Available(ctx, name)
	if err == nil && !installed {
		return notInstalled(name)
	}
	return err
}

func isOwnPID(text string) bool { return strings.TrimSpace(text) == strconv.Itoa(os.Getpid()) }

// scriptIsSelf goes by the script's usual pid file, and without one by its name.
func scriptIsSelf(name Name) bool {
	for _, folder := range []string{"/run/", "/var/run/"} {
		if pid, err := os.ReadFile(folder + name.text + ".pid"); err == nil {
			return isOwnPID(string(pid))
		}
	}
	return name.IsMinion()
}

func sortedSet(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}
