package packages

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"brine/minion/internal/proc"
	"brine/minion/internal/system/tool"
)

// maxQuotedOutput is how much of the end of a manager's output goes into an error.
const maxQuotedOutput = 4096

// frontend runs one package manager's program.
type frontend struct {
	program string
	tree    *proc.Tree
	live    io.Writer
	locks   locks
}

// read runs a query and returns its stdout, also with an error.
func (t frontend) read(ctx context.Context, options Options, arguments ...string) (string, error) {
	return t.run(ctx, options, tool.Tool{Argv: arguments, Env: []string{tool.CLocale}})
}

// change runs a command that changes the host, and returns all its output. It
// keeps the minion's locale, which packages' scripts take as the host's.
func (t frontend) change(ctx context.Context, options Options, env []string, arguments ...string) (string, error) {
	if err := t.awaitLock(ctx, options); err != nil {
		return "", err
	}
	output, err := t.run(ctx, options, tool.Tool{Argv: arguments, Env: env, MergeStderr: true, Live: t.live})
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
// how has the settings that differ between runs.
func (t frontend) run(ctx context.Context, options Options, how tool.Tool) (string, error) {
	how.Tree, how.Name, how.Argv = t.tree, t.program, slices.Concat([]string{t.program}, how.Argv)
	deadline := time.Now().Add(options.LockTimeout)
	for {
		output, err := how.Output(ctx)
		if t.locks.busyStatus == 0 || tool.ExitStatus(err) != t.locks.busyStatus {
			return output, err
		}
		if err := t.pause(ctx, deadline, rerunInterval, "another process", options); err != nil {
			return "", err
		}
	}
}

// compareWithTool asks apk or pkg, which share the command, to order two versions.
func (t frontend) compareWithTool(ctx context.Context, a, b string) (int, error) {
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
