package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"brine/internal/function"
	"brine/internal/state"
	"brine/minion/internal/module"
	"brine/minion/internal/system/textedit"
)

func commentState() module.State {
	return defineState(function.Spec{
		Name: "file.comment", Help: "Comment out the lines that match.",
		Example: "{name: /etc/fstab, regex: ^/swapfile}",
	}, func(ctx context.Context, t *task, args *commentArgs) (state.Plan, error) {
		return t.planComments(ctx, &args.uncommentArgs, args.IgnoreMissing, (*textedit.Commenter).Comment)
	})
}

func uncommentState() module.State {
	return defineState(function.Spec{
		Name: "file.uncomment", Help: "Take the comment sign from the lines that match.",
		Example: "{name: /etc/locale.gen, regex: ^en_US.UTF-8}",
	}, func(ctx context.Context, t *task, args *uncommentArgs) (state.Plan, error) {
		return t.planComments(ctx, args, false, (*textedit.Commenter).Uncomment)
	})
}

type uncommentArgs struct {
	nameArgs
	Regex string `arg:"regex,required" format:"regexp" help:"A regular expression for the start of the lines, without the comment sign."`
	Char  string `arg:"char" default:"#" help:"The comment sign."`
	editBackupArgs
	showArgs

	commenter *textedit.Commenter
}

type commentArgs struct {
	uncommentArgs
	IgnoreMissing bool `arg:"ignore_missing" help:"Succeed if no line matches."`
}

func (a *uncommentArgs) Check() (err error) {
	if strings.TrimSpace(a.Char) == "" {
		return errors.New("char is empty: give the comment sign, in quotes if it is #")
	}
	a.commenter, err = textedit.NewCommenter(a.Regex, a.Char)
	return cmp.Or(a.hidePattern(err), a.checkBackup())
}

// commentEdit is a Commenter's Comment or Uncomment.
type commentEdit func(*textedit.Commenter, context.Context, string) (after string, found bool, err error)

func (t *task) planComments(
	ctx context.Context, args *uncommentArgs, mayBeMissing bool, editLines commentEdit,
) (state.Plan, error) {
	// A Commenter remembers a failure, so each try gets a copy.
	commenter := *args.commenter
	alter := func(text string) (string, error) {
		after, found, err := editLines(&commenter, ctx, text)
		if err == nil && !found && !mayBeMissing {
			err = fmt.Errorf("no line of %s starts with a match for regex, with or without %s", t.path, args.Char)
		}
		return after, err
	}
	return t.planEdit(ctx, edit{backup: args.suffix(), pending: change(t.path, "updated"), alter: alter})
}
