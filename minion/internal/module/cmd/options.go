package cmd

import (
	"fmt"
	"strconv"

	"brine/internal/function"
	"brine/internal/value"
)

// runOptions say how a command runs. The functions and the states share them. The longest timeout is ten years.
type runOptions struct {
	Stdin             string                  `arg:"stdin,secret" help:"The command's input, in which \\n stands for a line break."`
	StdinRawNewlines  bool                    `arg:"stdin_raw_newlines" help:"Leave \\n in stdin as it is."`
	Env               []value.Value           `arg:"env,secret" format:"variables" help:"Environment variables, as {NAME: value}."`
	CleanEnv          bool                    `arg:"clean_env" help:"Leave out the minion's environment and the user's profile."`
	PrependPath       string                  `arg:"prepend_path" help:"Folders to put before the PATH."`
	ResetSystemLocale bool                    `arg:"reset_system_locale" default:"true" help:"Run in the C locale."`
	Shell             string                  `arg:"shell" help:"The shell; by default the minion's SHELL or /bin/sh, and cmd.exe on Windows."`
	PythonShell       function.Optional[bool] `arg:"python_shell" default:"true" help:"If false, use no shell; that is the default in a template or module.run, except for cmd.shell."`
	RunAs             string                  `arg:"runas" help:"The user to run as."`
	Group             string                  `arg:"group" help:"The primary group to run with."`
	Umask             function.Mode           `arg:"umask" help:"The umask, in octal."`
	Timeout           float64                 `arg:"timeout" min:"0" max:"315360000" help:"Seconds after which the command and all that it started are stopped."`
	Background        bool                    `arg:"bg" help:"Return once the command has started, and discard its output."`
	SuccessRetcodes   []string                `arg:"success_retcodes" help:"Exit statuses that count as 0."`
	SuccessStdout     []string                `arg:"success_stdout" help:"Texts that make the exit status count as 0, if stdout has one."`
	SuccessStderr     []string                `arg:"success_stderr" help:"The same for stderr."`
	IgnoreRetcode     bool                    `arg:"ignore_retcode" help:"Let the job succeed whatever the exit status."`
	Rstrip            bool                    `arg:"rstrip" default:"true" help:"Remove white space from the end of text output."`
	RedirectStderr    bool                    `arg:"redirect_stderr" help:"Send stderr to stdout."`
	HideOutput        bool                    `arg:"hide_output" help:"Keep the output out of the result."`
	OutputLoglevel    string                  `arg:"output_loglevel" help:"Has no effect, as commands and their output are never logged."`
	Template          string                  `arg:"template,calls,orfalse" oneof:"jinja" help:"jinja, to render the command or the script first."`
	Saltenv           string                  `arg:"saltenv" help:"The environment of a salt:// script, and of what a template imports; in a state, by default that of the SLS."`

	// variables is Env, as NAME=value.
	variables []string
	// successes is SuccessRetcodes, as numbers.
	successes []int
}

func (o *runOptions) Check() (err error) {
	if o.Umask != "" {
		if mask := *o.Umask.Bits(); mask != mask.Perm() {
			return fmt.Errorf("umask must be an octal number from 000 to 777, such as 022, not %.20q", o.Umask)
		}
	}
	for _, word := range o.SuccessRetcodes {
		retcode, err := strconv.Atoi(word)
		if err != nil {
			return fmt.Errorf("success_retcodes must be whole numbers, such as [1, 3], not %.20q", word)
		}
		o.successes = append(o.successes, retcode)
	}
	o.variables, err = parseVariables(o.Env)
	return err
}

// templateVariables are the arguments for a script that is a template.
type templateVariables struct {
	Defaults *value.Map `arg:"defaults" help:"Variables for the template."`
	Context  *value.Map `arg:"context" help:"Variables that win over defaults."`
}

// addTo returns variables, with copies of the defaults and the context added.
func (t templateVariables) addTo(variables *value.Map) *value.Map {
	for _, given := range []*value.Map{t.Defaults, t.Context} {
		for key, item := range given.Clone().All() {
			variables.Put(key, item)
		}
	}
	return variables
}
