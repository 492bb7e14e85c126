// Package cmd provides the cmd.* functions, which run operators' commands. It
// is the only module that uses a shell.
package cmd

import (
	"context"
	"errors"
	"fmt"

	"brine/internal/function"
	"brine/internal/language/render"
	"brine/internal/value"
	"brine/minion/internal/proc"
	"brine/minion/internal/registry"
)

// Options are what the functions need from the minion.
type Options struct {
	// MaxOutput gives max_output_size, the bytes kept of each stream.
	MaxOutput func() int64
	// TempDir holds the copies of scripts while they run.
	TempDir string
	// Fetch returns the path of a local copy of a URL, which stays the
	// fetcher's. If it is nil, scripts must be local.
	Fetch func(ctx context.Context, source string) (path string, err error)
	// Render serves template=jinja. variables may be nil.
	Render func(ctx context.Context, call *registry.Call, file render.File, source []byte, variables *value.Map) (string, error)
}

type module struct {
	Options
}

// Functions returns the module's functions.
func Functions(options Options) []registry.Function {
	m := module{options}
	// One list serves all, as it is most of what the module costs when idle.
	shared := append(runOptions(), templateOptions()...)
	command := []function.Param{{Name: "cmd", Required: true, Help: "The command."}, cwdParam()}
	runs := func(name, help string, report report) registry.Function {
		return registry.Function{
			Spec: function.Spec{Name: name, Help: help, Params: command, Options: shared},
			Run: func(ctx context.Context, call *registry.Call) (value.Value, error) {
				return m.run(ctx, call, report)
			},
		}
	}
	program := []function.Param{{Name: "cmd", Required: true, Help: "The program's name."}}

	return []registry.Function{
		runs("cmd.run", "Run a command and return its output, with stderr.", reportMerged),
		{
			Spec: function.Spec{Name: "cmd.shell", Help: "Run a command in a shell and return its output, with stderr.", Params: command, Options: shared},
			Run: func(ctx context.Context, call *registry.Call) (value.Value, error) {
				// Its name asks for the shell, whoever calls it.
				call.Indirect = false
				return m.run(ctx, call, reportMerged)
			},
		},
		runs("cmd.run_all", "Run a command and return its pid, retcode, stdout and stderr.", reportAll),
		runs("cmd.run_stdout", "Run a command and return its stdout.", reportStdout),
		runs("cmd.run_stderr", "Run a command and return its stderr.", reportStderr),
		runs("cmd.retcode", "Run a command and return its exit status.", reportRetcode),
		{
			Spec: function.Spec{
				Name: "cmd.script", Help: "Run a copy of a script and return its pid, retcode, stdout and stderr.",
				Params: []function.Param{
					{Name: "source", Required: true, Help: "The script's absolute path on the minion, or its URL."},
					{Name: "args", Help: "Its arguments, as they would be typed after it."},
					cwdParam(),
				},
				Options: append(variableOptions(), shared...),
			},
			Run: m.script,
		},
		{
			Spec: function.Spec{Name: "cmd.which", Help: "Return the path of a program, or None.", Params: program, Traits: function.ReadOnly},
			Run: func(_ context.Context, call *registry.Call) (value.Value, error) {
				if path, err := proc.LookPath(call.Text("cmd")); err == nil {
					return value.TextOrBytes(path), nil
				}
				return value.None{}, nil
			},
		},
		{
			Spec: function.Spec{
				Name: "cmd.which_bin", Help: "Return the path of the first of some programs that is installed, or None.", Traits: function.ReadOnly,
				Params: []function.Param{{Name: "cmds", Type: function.List, Required: true, Help: "The programs' names."}},
			},
			Run: func(_ context.Context, call *registry.Call) (value.Value, error) {
				for _, name := range call.Texts("cmds") {
					if path, err := proc.LookPath(name); err == nil {
						return value.TextOrBytes(path), nil
					}
				}
				return value.None{}, nil
			},
		},
		{
			Spec: function.Spec{Name: "cmd.has_exec", Help: "Say whether a program is installed.", Params: program, Traits: function.ReadOnly},
			Run: func(_ context.Context, call *registry.Call) (value.Value, error) {
				_, err := proc.LookPath(call.Text("cmd"))
				return value.Bool(err == nil), nil
			},
		},
	}
}

func (m module) run(ctx context.Context, call *registry.Call, report report) (value.Value, error) {
	request, err := m.newRequest(call, report)
	if err != nil {
		return nil, err
	}
	text := call.Text("cmd")
	if call.Has("template") {
		if text, err = m.render(ctx, call, "<cmd>", []byte(text), nil); err != nil {
			return nil, err
		}
	}
	result, err := request.runText(ctx, text)
	if errors.Is(err, proc.ErrNotFound) && request.shell.Bypassed {
		return nil, fmt.Errorf("%w; if the command needs a shell, add python_shell=True", err)
	} else if err != nil {
		return nil, err
	}
	return request.conclude(result), nil
}

func cwdParam() function.Param {
	return function.Param{Name: "cwd", Help: "The working directory, an absolute path; by default the user's home."}
}

func runOptions() []function.Param {
	yes := value.Bool(true)
	return []function.Param{
		{Name: "stdin", Help: `The command's input, in which \n stands for a line break.`},
		{Name: "stdin_raw_newlines", Type: function.Bool, Help: `Leave \n in stdin as it is.`},
		{Name: "env", Type: function.List, Help: "Environment variables, as {NAME: value}."},
		{Name: "clean_env", Type: function.Bool, Help: "Leave out the minion's environment and the user's profile."},
		{Name: "prepend_path", Help: "Folders to put before the PATH."},
		{Name: "reset_system_locale", Type: function.Bool, Default: yes, Help: "Run in the C locale."},
		{Name: "shell", Help: "The shell; by default the minion's SHELL or /bin/sh, and cmd.exe on Windows."},
		{Name: "python_shell", Type: function.Bool, Default: yes, Help: "If false, split the command into words and use no shell. That is the default in a template or module.run, except for cmd.shell."},
		{Name: "runas", Help: "The user to run as."},
		{Name: "group", Help: "The primary group to run with."},
		{Name: "umask", Help: "The umask, in octal."},
		{Name: "timeout", Type: function.Number, Help: "Seconds after which the command and all that it started are stopped."},
		{Name: "bg", Type: function.Bool, Help: "Return once the command has started, and discard its output."},
		{Name: "success_retcodes", Type: function.List, Help: "Exit statuses that count as 0."},
		{Name: "success_stdout", Type: function.List, Help: "Texts that make the exit status count as 0, if stdout has one."},
		{Name: "success_stderr", Type: function.List, Help: "The same for stderr."},
		{Name: "ignore_retcode", Type: function.Bool, Help: "Let the job succeed whatever the exit status."},
		{Name: "rstrip", Type: function.Bool, Default: yes, Help: "Remove white space from the end of text output."},
		{Name: "redirect_stderr", Type: function.Bool, Help: "Send stderr to stdout."},
		{Name: "hide_output", Type: function.Bool, Help: "Keep the output out of the result."},
		{Name: "output_loglevel", Help: "Has no effect, as commands and their output are never logged."},
	}
}
