package cmd

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"brine/internal/function"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/proc"
)

func states() module.States {
	run := state.DefineWatcher(function.Spec{
		Name: "cmd.run", Help: "Run a command.", Example: "{name: make install, cwd: /srv/app, runas: deploy}",
	}, planCommand, planCommand)
	script := state.DefineWatcher(function.Spec{
		Name: "cmd.script", Help: "Fetch a script and run it.", Example: "{name: 'salt://app/setup.sh', args: --quiet}",
	}, planScript, planScript)
	return module.States{
		run, script,
		waiting(run, "cmd.wait", "Run a command if a watched state changes."),
		waiting(run, "cmd.watch", "The same as cmd.wait."),
		waiting(script, "cmd.wait_script", "Fetch a script and run it if a watched state changes."),
	}
}

// waiting returns a copy of a state that does nothing until a watched state changes.
func waiting(base module.State, name, help string) module.State {
	base.Name, base.Help = name, help
	base.Traits |= function.OnlyReacts
	base.Plan = func(context.Context, *module.Host, function.Args) (state.Plan, error) {
		return state.NoChange(""), nil
	}
	return base
}

// stateOptions are the arguments that all the states take.
type stateOptions struct {
	Cwd function.Path `arg:"cwd" help:"The working directory; by default the user's home."`
	runOptions
	Stateful      value.Value `arg:"stateful" help:"The output says whether anything changed. As [test_name: NAME], also what a test run runs."`
	IgnoreTimeout bool        `arg:"ignore_timeout" help:"Count a timeout as a success."`

	_ function.Unsupported `arg:"root" instead:"start the command with chroot"`
	_ function.Unsupported `arg:"use_vt" harmless:"False" instead:"remove it, and watch the output with ctl --follow"`
	_ function.Unsupported `arg:"output_encoding" harmless:"utf-8"`
	_ function.Unsupported `arg:"windows_codepage" harmless:"65001"`
	_ function.Unsupported `arg:"password"`
	_ function.Unsupported `arg:"encoded_cmd" harmless:"False"`

	isStateful bool
	testName   string
}

func (o *stateOptions) Check() (err error) {
	if o.isStateful, o.testName, err = parseStateful(o.Stateful); err != nil {
		return err
	}
	return o.runOptions.Check()
}

type commandStateArgs struct {
	Name string `arg:"name,required" help:"The command."`
	stateOptions
}

func planCommand(_ context.Context, host *module.Host, args *commandStateArgs) (state.Plan, error) {
	return args.plan(host, args.Name, func(ctx context.Context, r *request, text string) (_ proc.Result, err error) {
		if args.Template != "" {
			file := host.File
			file.Env = cmp.Or(args.Saltenv, file.Env)
			if text, err = host.Scope.Text(ctx, file, []byte(text), nil); err != nil {
				return proc.Result{}, err
			}
		}
		return r.runText(ctx, text)
	})
}

// starter runs a command or a script. name is the state's name, or its test_name.
type starter func(ctx context.Context, r *request, name string) (proc.Result, error)

// plan is all that commands and scripts share.
func (o *stateOptions) plan(host *module.Host, name string, start starter) (state.Plan, error) {
	call, folder := &module.Call{Tree: host.Tree, Live: host.Live}, string(o.Cwd)
	request, err := newRequest(call, &o.runOptions, folder, host.MaxOutput, reportAll)
	if err != nil {
		return state.Plan{}, err
	}
	run := func(ctx context.Context, name string) (state.Result, error) {
		ended, err := start(ctx, request, name)
		if err != nil {
			return state.Result{}, err
		}
		return o.judge(request, name, ended), nil
	}
	plan := state.Plan{
		Comment: `Command "` + name + `" would be run`,
		Apply:   func(ctx context.Context) (state.Result, error) { return run(ctx, name) },
	}
	if folder != "" {
		if info, err := os.Stat(folder); err != nil || !info.IsDir() {
			plan.Unmet = fmt.Errorf("cwd, %s, is not a folder: create it in a state that this one requires", folder)
		}
	}
	if o.testName != "" {
		// With a DryRun, a test run shows the comment only if the folder is missing.
		plan.Comment = "The command would be run, if an earlier state creates " + folder
		plan.DryRun = func(ctx context.Context) (state.Result, error) {
			result, err := run(ctx, o.testName)
			if result.Outcome == state.Succeeded && result.Changes.Len() > 0 {
				result.Outcome = state.Pending
			}
			return result, err
		}
	}
	return plan, nil
}

// judge turns the end of a command into the state's result.
func (o *stateOptions) judge(r *request, name string, ended proc.Result) state.Result {
	result := state.Changed(r.conclude(ended).(*value.Map), `Command "`+name+`" run`)
	if r.retcode(ended) != 0 {
		result.Outcome = state.Failed
	}
	switch {
	case ended.Ending == proc.TimedOut:
		result.Comment += fmt.Sprintf(", and stopped at its timeout of %g s", o.Timeout)
		if o.IgnoreTimeout {
			result.Outcome = state.Succeeded
			result.Changes.Set("retcode", value.Int(0))
		}
	case ended.Ending == proc.Cancelled:
		result.Comment += ", and stopped with the job"
	case o.isStateful:
		return interpret(result, proc.Decode(ended.Stdout.Data), o.HideOutput)
	}
	return result
}
