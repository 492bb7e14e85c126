package pkg

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"brine/minion/internal/proc"
)

// maxQuotedOutput is how much of the end of a manager's output goes into an error.
const maxQuotedOutput = 4096

// tool runs one package manager's program.
type tool struct {
	program string
	tree    *proc.Tree
	live    io.Writer
	locks   locks
}

// read runs a query and returns its stdout, also with an error.
func (t tool) read(ctx context.Context, options Options, arguments ...string) (string, error) {
	return t.run(ctx, options, proc.Command{Argv: arguments, Env: []string{"LC_ALL=C"}})
}

// change runs a command that changes the host, and returns all its output. It
// keeps the minion's locale, which packages' scripts take as the host's.
func (t tool) change(ctx context.Context, options Options, env []string, arguments ...string) (string, error) {
	if err := t.awaitLock(ctx, options); err != nil {
		return "", err
	}
	output, err := t.run(ctx, options, proc.Command{Argv: arguments, Env: env, MergeStderr: true, Live: t.live})
	if err != nil && strings.TrimSpace(output) != "" {
		return "", fmt.Errorf("%w:\n%s", err, quote(output))
	}
	return output, err
}

// quote returns the end of a manager's output, for an error.
func quote(output string) string {
	var kept strings.Builder
	for line := range strings.Lines(output) {
		// When a key is missing, dnf prints all of the repository's settings.
		if !strings.HasPrefix(line, "password: ") && !strings.HasPrefix(line, "proxy_password: ") {
			kept.WriteString(line)
		}
	}
	text := strings.TrimSpace(kept.String())
	if len(text) > maxQuotedOutput {
		text = "..." + text[len(text)-maxQuotedOutput:]
	}
	return strings.ToValidUTF8(text, "?")
}

// run runs the program, and again for as long as it finds its lock taken.
func (t tool) run(ctx context.Context, options Options, command proc.Command) (string, error) {
	command.Argv = slices.Concat([]string{t.program}, command.Argv)
	deadline := time.Now().Add(options.LockTimeout)
	for {
		result, err := t.tree.Run(ctx, command)
		if err != nil {
			return "", err
		}
		output := proc.Decode(result.Stdout.Data)
		if result.ExitCode == 0 && result.Ending == proc.Finished {
			if result.Stdout.Cut > 0 && !command.MergeStderr {
				return "", fmt.Errorf("%s wrote more than %d bytes", t.program, proc.DefaultMaxOutput)
			}
			return output, nil
		}
		if t.locks.busyStatus == 0 || result.ExitCode != t.locks.busyStatus {
			return output, &proc.ExitError{Program: t.program, Result: result}
		}
		if err := t.pause(ctx, deadline, rerunInterval, "another process", options); err != nil {
			return "", err
		}
	}
}

// exitedWith reports whether err is that of a program that ended by itself with this status.
func exitedWith(err error, status int) bool {
	exit, ok := errors.AsType[*proc.ExitError](err)
	return ok && exit.Result.Ending == proc.Finished && exit.Result.ExitCode == status
}

// compareWithTool asks apk or pkg, which share the command, to order two versions.
func (t tool) compareWithTool(ctx context.Context, a, b string) (int, error) {
	output, err := t.read(ctx, Options{}, "version", "-t", a, b)
	if err != nil {
		return 0, fmt.Errorf("cannot compare the versions %s and %s: %w", a, b, err)
	}
	sign := strings.TrimSpace(output)
	if len(sign) != 1 || !strings.Contains(orderSigns, sign) {
		return 0, fmt.Errorf("cannot compare the versions %s and %s: %s answered %.80q", a, b, t.program, sign)
	}
	return strings.Index(orderSigns, sign) - 1, nil
}
