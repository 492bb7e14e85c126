package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/proc"
	"brine/minion/internal/registry"
	"brine/minion/internal/states/toolstate/declare"
)

// States returns the package's state functions.
func States() []oldstate.Function {
	command := append(Params(),
		function.Param{Name: "stateful", Type: function.Any, Help: "The output says whether anything changed. As [test_name: NAME], also what a test run runs."},
		declare.Flag("ignore_timeout", "Count a timeout as a success."),
		function.Param{Name: "template", Help: "jinja, to render the command or the script."},
		function.Param{Name: "saltenv", Help: "The environment of salt:// files; by default that of the SLS."},
	)
	script := slices.Concat(command, scriptParams())
	unsupported := slices.Concat(
		[]function.Refusal{
			{Name: "root", Instead: "start the command with chroot"},
			{Name: "use_vt", Harmless: value.Bool(false), Instead: "remove it, and watch the output with ctl --follow"},
			{Name: "output_encoding", Harmless: value.Text("utf-8")},
			{Name: "windows_codepage", Harmless: value.Int(65001)},
		},
		declare.Refused(nil, "password"), declare.Refused(value.Bool(false), "encoded_cmd"),
	)
	const (
		commandName = "The command."
		scriptName  = "The script's source, or with source any word; then its arguments."
	)
	commands := func(name, help string) function.Spec {
		return declare.Spec(name, help, commandName, command, unsupported...)
	}
	scripts := func(name, help string) function.Spec {
		return declare.Spec(name, help, scriptName, script, unsupported...)
	}

	return []oldstate.Function{
		{Spec: commands("cmd.run", "Run a command."), Run: runCommand, React: runCommand},
		{Spec: commands("cmd.wait", "Run a command if a watched state changes."), Run: wait, React: runCommand},
		{Spec: commands("cmd.watch", "The same as cmd.wait."), Run: wait, React: runCommand},
		{Spec: scripts("cmd.script", "Fetch a script and run it."), Run: runScript, React: runScript},
		{Spec: scripts("cmd.wait_script", "Fetch a script and run it if a watched state changes."), Run: wait, React: runScript},
	}
}

func wait(context.Context, *oldstate.Call) (oldstate.Result, error) {
	return oldstate.Unchanged(""), nil
}

func runCommand(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
	return apply(call, func(prepared *Prepared, text string) (_ Outcome, err error) {
		if call.Has("template") {
			file := call.File
			file.Env = environment(call)
			if text, err = call.Scope.Text(ctx, file, []byte(text), nil); err != nil {
				return Outcome{}, err
			}
		}
		return prepared.Run(ctx, text)
	})
}

// apply is all that commands and scripts share. start gets the state's name, or its test_name.
func apply(call *oldstate.Call, start func(prepared *Prepared, name string) (Outcome, error)) (oldstate.Result, error) {
	stateful, testName, err := parseStateful(call.Value("stateful"))
	if err != nil {
		return oldstate.Result{}, err
	}
	if call.Has("template") && call.Text("template") != "jinja" {
		return oldstate.Result{}, errors.New("template must be jinja, the one language that Brine renders")
	}
	options := Options{MaxOutput: func() int64 { return call.MaxOutput }}
	prepared, err := Prepare(options, &registry.Call{Args: call.Args, Tree: call.Tree, Live: call.Live})
	if err != nil {
		return oldstate.Result{}, err
	}

	name := call.Name
	if call.Test {
		if testName == "" {
			return oldstate.WouldChange(nil, `Command "`+name+`" would be run`), nil
		}
		name = testName
	}
	if folder := call.Text("cwd"); folder != "" {
		if info, err := os.Stat(folder); err != nil || !info.IsDir() {
			if call.Test {
				return oldstate.WouldChange(nil, fmt.Sprintf("The command would be run, if an earlier state creates %s", folder)), nil
			}
			return oldstate.Result{}, fmt.Errorf("cwd, %s, is not a folder: create it in a state that this one requires", folder)
		}
	}
	outcome, err := start(prepared, name)
	if err != nil {
		return oldstate.Result{}, err
	}

	result := judge(call, name, outcome)
	if stateful && outcome.Ending == proc.Finished {
		result = interpret(result, outcome.Stdout, call.Bool("hide_output"))
	}
	if call.Test && result.Outcome == oldstate.Succeeded && result.Changes.Len() > 0 {
		result.Outcome = oldstate.Pending
	}
	return result, nil
}

func judge(call *oldstate.Call, name string, outcome Outcome) oldstate.Result {
	result := oldstate.Changed(outcome.Report, `Command "`+name+`" run`)
	switch outcome.Ending {
	case proc.TimedOut:
		result.Comment += fmt.Sprintf(", and stopped at its timeout of %g s", call.Number("timeout"))
		if call.Bool("ignore_timeout") {
			result.Changes.Set("retcode", value.Int(0))
			return result
		}
	case proc.Cancelled:
		result.Comment += ", and stopped with the job"
	}
	if outcome.Retcode != 0 {
		result.Outcome = oldstate.Failed
	}
	return result
}
