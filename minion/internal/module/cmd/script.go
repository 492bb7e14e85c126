package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"brine/internal/value"
	"brine/minion/internal/proc"
	"brine/minion/internal/registry"
)

const (
	// maxScriptSize leaves room for installers that carry their payload.
	maxScriptSize = 1 << 30
)

// Script is a file to run.
type Script struct {
	// Path is where it is on this host.
	Path string
	// Source is what the operator called it, for its extension.
	Source string
	// Arguments are as they would be typed after it.
	Arguments string
}

func (m module) script(ctx context.Context, call *registry.Call) (value.Value, error) {
	request, err := m.newRequest(call, reportAll)
	if err != nil {
		return nil, err
	}
	script := Script{Source: call.Text("source"), Arguments: call.Text("args")}
	if script.Path, err = m.locate(ctx, inEnvironment(script.Source, call.Text("saltenv"))); err != nil {
		return nil, err
	}
	if call.Has("template") {
		if script.Path, err = m.renderScript(ctx, call, script); err != nil {
			return nil, err
		}
		defer os.Remove(script.Path)
	}
	result, err := request.runScript(ctx, script, m.TempDir)
	if err != nil {
		return nil, err
	}
	return request.conclude(result), nil
}

// runScript runs a private copy, so the source need not be executable, nor
// readable to the user, and may change while the script runs.
func (r *request) runScript(ctx context.Context, script Script, folder string) (result proc.Result, err error) {
	var owner *proc.Account
	if r.command.User != "" {
		if owner, err = r.call.Tree.LookupUser(ctx, r.command.User); err != nil {
			return result, err
		}
		// The minion's own folders are closed to other users.
		folder = cmp.Or(r.command.Dir, os.TempDir())
	} else if folder != "" {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return result, fmt.Errorf("cannot copy the script: %w", err)
		}
	}
	duplicate, err := copyScript(script.Path, folder, r.shell.ScriptExtension(script.Source), owner)
	if err != nil {
		return result, fmt.Errorf("cannot copy the script: %w", err)
	}

	remove := func() { os.Remove(duplicate) }
	r.command.AfterBackground = remove
	if r.command.Argv, r.command.CommandLine, err = r.shell.InvokeScript(duplicate, script.Arguments); err == nil {
		result, err = r.run(ctx)
	}
	if !r.command.Background || result.PID == 0 {
		remove()
	}
	return result, err
}

// locate returns the source's path on this host. Its errors leave a URL out,
// since one may hold a password.
func (m module) locate(ctx context.Context, source string) (string, error) {
	if local, found := strings.CutPrefix(source, "file://"); found {
		source = local
	}
	switch {
	case filepath.IsAbs(source):
		return source, nil
	case !strings.Contains(source, "://"):
		return "", fmt.Errorf("source must be an absolute path on the minion or a URL, not %.200q", source)
	case m.Fetch == nil:
		return "", errors.New("this minion cannot fetch a script from a URL; give its absolute path on the minion")
	}
	local, err := m.Fetch(ctx, source)
	if err != nil {
		return "", fmt.Errorf("cannot fetch the script: %w", err)
	}
	return local, nil
}

func copyScript(source, folder, extension string, owner *proc.Account) (name string, err error) {
	// Checked before it is opened, as opening a FIFO would block.
	info, err := os.Stat(source)
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%q is not a regular file", source)
	case info.Size() > maxScriptSize:
		return "", fmt.Errorf("%q is larger than %d bytes", source, maxScriptSize)
	}
	original, err := os.Open(source)
	if err != nil {
		return "", err
	}
	defer original.Close()
	// The script runs in another working directory.
	if folder, err = filepath.Abs(cmp.Or(folder, os.TempDir())); err != nil {
		return "", err
	}
	duplicate, err := os.CreateTemp(folder, "brine-script-*"+extension)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(duplicate, io.LimitReader(original, maxScriptSize))
	if err = errors.Join(err, closeForRunning(duplicate, owner)); err != nil {
		os.Remove(duplicate.Name())
		return "", err
	}
	return duplicate.Name(), nil
}
