package cmd

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"runtime"
	"strings"
	"time"
	"unicode/utf8"

	"brine/minion/internal/module"
	"brine/minion/internal/proc"
	"brine/minion/internal/system/shell"
)

// request is one command or script that is about to run.
type request struct {
	call    *module.Call
	options *runOptions
	report  report
	shell   shell.Shell
	// command lacks its arguments and environment until it is run.
	command proc.Command
}

// newRequest takes a maxOutput of 0 for the default.
func newRequest(call *module.Call, o *runOptions, cwd string, maxOutput int64, report report) (*request, error) {
	if cwd != "" && !filepath.IsAbs(cwd) {
		return nil, errors.New("cwd must be an absolute path; " +
			"if that word was part of the command, put quotes around the whole command")
	}
	r := &request{call: call, options: o, report: report}
	// Templates paste grains and pillar into commands, so as in Salt they get a shell only if they ask for one.
	bypassed := !o.PythonShell.Or(!call.Indirect)
	r.shell = shell.Shell{Program: o.Shell, Bypassed: bypassed, Windows: runtime.GOOS == "windows"}
	if r.shell.Program == "" {
		r.shell.Program = shell.Default()
	}
	r.command = proc.Command{
		Dir: cwd, Stdin: o.input(), CleanEnv: o.CleanEnv, User: o.RunAs, Group: o.Group,
		MergeStderr: report == reportMerged || o.RedirectStderr,
		Background:  o.Background, MaxOutput: proc.DefaultMaxOutput,
		// Rounded up, so that a tiny limit does not become no limit.
		Timeout: time.Duration(math.Ceil(o.Timeout * float64(time.Second))),
	}
	if o.Umask != "" {
		r.command.Umask = o.Umask.Bits()
	}
	if !o.HideOutput {
		r.command.Live = call.Live
	}
	if maxOutput > 0 {
		r.command.MaxOutput = maxOutput
	}
	return r, nil
}

func (r *request) runText(ctx context.Context, text string) (_ proc.Result, err error) {
	if r.command.Argv, r.command.CommandLine, err = r.shell.Invoke(text); err != nil {
		return proc.Result{}, err
	}
	return r.run(ctx)
}

func (r *request) run(ctx context.Context) (_ proc.Result, err error) {
	if r.command.Env, err = r.environment(ctx); err != nil {
		return proc.Result{}, err
	}
	return r.call.Tree.Run(ctx, r.command)
}

// input leaves binary data as it is.
func (o *runOptions) input() []byte {
	if o.StdinRawNewlines || !utf8.ValidString(o.Stdin) {
		return []byte(o.Stdin)
	}
	return []byte(strings.ReplaceAll(o.Stdin, `\n`, "\n"))
}
