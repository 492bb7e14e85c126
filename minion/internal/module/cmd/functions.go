// Package cmd has the functions and states that run operators' commands. It is the only module that uses a shell.
//
// They all embed runOptions in their arguments. A request turns those into a process, and its result into a value.
package cmd

import (
	"context"
	"errors"
	"fmt"

	"brine/internal/function"
	"brine/internal/language/render"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/proc"
)

// Options are what the functions need from the minion. The states get the same from their host.
type Options struct {
	// MaxOutput gives max_output_size, the bytes kept of each stream. It may be nil.
	MaxOutput func() int64
	// TempDir holds the copies of scripts while they run.
	TempDir string
	// Fetch returns the path of a cached copy of a URL, which the caller must not remove.
	Fetch func(ctx context.Context, source string) (path string, err error)
	// Render serves template=jinja. variables may be nil.
	Render func(
		ctx context.Context, call *module.Call, file render.File, source []byte, variables *value.Map,
	) (string, error)
}

// Module returns the functions and the states.
func Module(o Options) module.Module {
	// Six functions share one declaration, which a minion's first cmd.run would otherwise pay for six times.
	shared := function.Declare[*runArgs](function.Spec{Name: "cmd.run"})
	runs := func(name, help, example string, report report) module.Function {
		spec := shared
		spec.Name, spec.Help, spec.Example = name, help, example
		run := func(ctx context.Context, call *module.Call, args function.Args) (value.Value, error) {
			if name == "cmd.shell" {
				// Its name asks for the shell, whoever calls it.
				call.Indirect = false
			}
			return o.run(ctx, call, function.Struct[*runArgs](args), report)
		}
		return module.Function{Spec: spec, Run: run}
	}
	return module.Module{States: states(), Functions: module.Functions{
		runs("cmd.run", "Run a command and return its output, with stderr.", "'df -h /'", reportMerged),
		runs("cmd.shell", "Run a command in a shell and return its output, with stderr.",
			"'who | wc -l'", reportMerged),
		runs("cmd.run_all", "Run a command and return its pid, retcode, stdout and stderr.",
			"'make install' cwd=/srv/app runas=deploy timeout=600", reportAll),
		runs("cmd.run_stdout", "Run a command and return its stdout.", "'uname -r'", reportStdout),
		runs("cmd.run_stderr", "Run a command and return its stderr.", "'nginx -t'", reportStderr),
		runs("cmd.retcode", "Run a command and return its exit status.", "'test -d /srv/app'", reportRetcode),
		function.Define(function.Spec{
			Name: "cmd.script", Help: "Run a copy of a script and return its pid, retcode, stdout and stderr.",
			Example: "salt://scripts/backup.sh 'daily /srv/app'",
		}, o.script),
		function.Define(function.Spec{
			Name: "cmd.which", Help: "Return the path of a program, or None.", Example: "git",
			Traits: function.ReadOnly,
		}, which),
		function.Define(function.Spec{
			Name: "cmd.which_bin", Help: "Return the path of the first of some programs that is installed, or None.",
			Example: "dnf,yum", Traits: function.ReadOnly,
		}, whichBin),
		function.Define(function.Spec{
			Name: "cmd.has_exec", Help: "Say whether a program is installed.", Example: "git",
			Traits: function.ReadOnly,
		}, hasExec),
	}}
}

type runArgs struct {
	Cmd        string `arg:"cmd,required" help:"The command."`
	Cwd        string `arg:"cwd" help:"The working directory, an absolute path; by default the user's home."`
	runOptions `arg:",option"`
}

func (o Options) run(ctx context.Context, call *module.Call, args *runArgs, report report) (value.Value, error) {
	request, err := newRequest(call, &args.runOptions, args.Cwd, o.maxOutput(), report)
	if err != nil {
		return nil, err
	}
	text := args.Cmd
	if args.Template != "" {
		file := render.File{Env: args.Saltenv, Path: "<cmd>"}
		if text, err = o.Render(ctx, call, file, []byte(text), nil); err != nil {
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

func (o Options) maxOutput() int64 {
	if o.MaxOutput == nil {
		return 0
	}
	return o.MaxOutput()
}

type programArgs struct {
	Cmd string `arg:"cmd,required" help:"The program's name."`
}

type programsArgs struct {
	Cmds []string `arg:"cmds,required" help:"The programs' names."`
}

func which(ctx context.Context, call *module.Call, args *programArgs) (value.Value, error) {
	return whichBin(ctx, call, &programsArgs{Cmds: []string{args.Cmd}})
}

func whichBin(_ context.Context, _ *module.Call, args *programsArgs) (value.Value, error) {
	for _, name := range args.Cmds {
		if path, err := proc.LookPath(name); err == nil {
			return value.TextOrBytes(path), nil
		}
	}
	return value.None{}, nil
}

func hasExec(_ context.Context, _ *module.Call, args *programArgs) (value.Value, error) {
	_, err := proc.LookPath(args.Cmd)
	return value.Bool(err == nil), nil
}
