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

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/proc"
)

// maxScriptSize leaves room for installers that carry their payload.
const maxScriptSize = 1 << 30

// script is a file to run.
type script struct {
	// path is where it is on this host.
	path string
	// source is what the operator called it, for its extension.
	source string
	// arguments are as they would be typed after it.
	arguments string
}

type scriptArgs struct {
	Source            function.Source `arg:"source,required" help:"The script's absolute path on the minion, or its URL."`
	Args              string          `arg:"args" help:"Its arguments, as they would be typed after it."`
	Cwd               string          `arg:"cwd" help:"The working directory, an absolute path; by default the user's home."`
	templateVariables `arg:",option"`
	runOptions        `arg:",option"`
}

func (o Options) script(ctx context.Context, call *module.Call, args *scriptArgs) (value.Value, error) {
	request, err := newRequest(call, &args.runOptions, args.Cwd, o.maxOutput(), reportAll)
	if err != nil {
		return nil, err
	}
	script := script{source: string(args.Source), arguments: args.Args}
	if script.path, err = o.locate(ctx, inEnvironment(script.source, args.Saltenv)); err != nil {
		return nil, err
	}
	if args.Template != "" {
		if script.path, err = o.renderScript(ctx, call, args, script.path); err != nil {
			return nil, err
		}
		defer os.Remove(script.path)
	}
	result, err := request.runScript(ctx, script, o.TempDir)
	if err != nil {
		return nil, err
	}
	return request.conclude(result), nil
}

// runScript runs a private copy, so the source need not be executable, nor
// readable to the user, and may change while the script runs.
func (r *request) runScript(ctx context.Context, script script, folder string) (result proc.Result, err error) {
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
	duplicate, err := copyScript(script.path, folder, r.shell.ScriptExtension(script.source), owner)
	if err != nil {
		return result, fmt.Errorf("cannot copy the script: %w", err)
	}

	remove := func() { os.Remove(duplicate) }
	r.command.AfterBackground = remove
	if r.command.Argv, r.command.CommandLine, err = r.shell.InvokeScript(duplicate, script.arguments); err == nil {
		result, err = r.run(ctx)
	}
	if !r.command.Background || result.PID == 0 {
		remove()
	}
	return result, err
}

// locate returns the source's path on this host. Its errors leave a URL out,
// since one may hold a password.
func (o Options) locate(ctx context.Context, source string) (string, error) {
	if local, found := strings.CutPrefix(source, "file://"); found {
		source = local
	}
	switch {
	case filepath.IsAbs(source):
		return source, nil
	case !strings.Contains(source, "://"):
		return "", fmt.Errorf("source must be an absolute path on the minion or a URL, not %.200q", source)
	}
	local, err := o.Fetch(ctx, source)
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
