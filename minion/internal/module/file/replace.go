package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"brine/internal/function"
	"brine/internal/language/pyregexp"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/safefs"
)

func replaceState() module.State {
	return defineState(function.Spec{
		Name: "file.replace", Help: "Replace the matches of a regular expression in a file.",
		Example: "{name: /etc/ssh/sshd_config, pattern: '^#?PermitRootLogin .*', repl: PermitRootLogin no}",
	}, planReplace)
}

type replaceStateArgs struct {
	nameArgs
	Pattern         string   `arg:"pattern,required" format:"regexp" help:"A regular expression, as in Python."`
	Repl            string   `arg:"repl,required,secret" help:"The replacement, in which \\1 and \\g<name> stand for groups."`
	Count           int      `arg:"count" min:"0" help:"The most matches to replace; by default all."`
	Flags           []string `arg:"flags" format:"regexp flags" default:"MULTILINE" help:"Any of IGNORECASE, MULTILINE, DOTALL and VERBOSE, or the sum of Python's numbers for them."`
	Bufsize         string   `arg:"bufsize" help:"Has no effect, as the whole file is read."`
	Append          bool     `arg:"append_if_not_found" exclusive:"missing" help:"If nothing matches, add the replacement as the last line, unless the file has it."`
	Prepend         bool     `arg:"prepend_if_not_found" exclusive:"missing" help:"If nothing matches, add the replacement as the first line, unless the file has it."`
	NotFoundContent string   `arg:"not_found_content,secret" help:"The line to add in place of the replacement."`
	editBackupArgs
	IgnoreIfMissing  bool `arg:"ignore_if_missing" help:"Succeed if the file is missing."`
	BackslashLiteral bool `arg:"backslash_literal" help:"Take backslashes in the replacement as they stand."`
	showArgs

	// replace has the pattern and the replacement, compiled.
	replace safefs.Replace
}

func (a *replaceStateArgs) Check() error {
	flags, err := pyregexp.ParseFlags(a.Flags)
	a.replace = safefs.Replace{
		Search: safefs.Search{Pattern: a.Pattern, Flags: flags},
		With:   a.Repl, Literal: a.BackslashLiteral, Count: a.Count, NotFoundContent: a.NotFoundContent,
	}
	return cmp.Or(err, a.hidePattern(a.replace.Compile()), a.checkBackup())
}

func planReplace(ctx context.Context, t *task, args *replaceStateArgs) (state.Plan, error) {
	if args.IgnoreIfMissing {
		if found, err := exists(t.path); err == nil && !found {
			return state.NoChange("File " + t.path + " is missing, and ignore_if_missing is True"), nil
		}
	}
	replace := args.replace
	replace.Limit = t.MaxOutput
	if args.Append {
		replace.IfNotFound = safefs.AddAtEnd
	} else if args.Prepend {
		replace.IfNotFound = safefs.AddAtStart
	}
	alter := func(text string) (string, error) {
		after, err := replace.Edit(ctx, text)
		if errors.Is(err, pyregexp.ErrTooLong) {
			const format = "%s would grow past max_output_size (%d bytes): check the pattern, or raise that setting"
			err = fmt.Errorf(format, t.path, t.MaxOutput)
		}
		return after, err
	}
	return t.planEdit(ctx, edit{backup: args.suffix(), hidden: value.Bool(true), alter: alter})
}
