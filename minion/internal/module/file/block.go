package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"brine/internal/function"
	"brine/internal/language/pyregexp"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/textedit"
)

func blockreplaceState() module.State {
	return defineState(function.Spec{
		Name: "file.blockreplace", Help: "Keep the lines between two markers.",
		Example: "{name: /etc/hosts, content: 192.0.2.10 db, append_if_not_found: true}",
	}, planBlockreplace)
}

type blockreplaceArgs struct {
	nameArgs
	MarkerStart   string                  `arg:"marker_start" default:"#-- start managed zone --" help:"Text in the line before the block."`
	MarkerEnd     string                  `arg:"marker_end" default:"#-- end managed zone --" help:"Text in the line after the block."`
	Content       string                  `arg:"content,secret" help:"The block, to which the sources are added."`
	Append        bool                    `arg:"append_if_not_found" exclusive:"missing" help:"Add a missing block at the end."`
	Prepend       bool                    `arg:"prepend_if_not_found" exclusive:"missing" help:"Add a missing block at the start."`
	Before        string                  `arg:"insert_before_match" exclusive:"missing" format:"regexp" help:"Add a missing block before the first line that this regular expression matches."`
	After         string                  `arg:"insert_after_match" exclusive:"missing" format:"regexp" help:"Add a missing block after the first line that this regular expression matches."`
	AppendNewline function.Optional[bool] `arg:"append_newline" help:"Whether to add a line ending to the block; by default if it has none."`
	editBackupArgs
	editSourceArgs
}

func (a *blockreplaceArgs) Check() error {
	// The format also accepts what is valid only with the flag VERBOSE.
	if expression := cmp.Or(a.Before, a.After); expression != "" {
		if _, err := pyregexp.Compile(expression, 0); err != nil {
			return a.hidePattern(err)
		}
	}
	a.MarkerStart, a.MarkerEnd = strings.TrimRight(a.MarkerStart, "\r\n"), strings.TrimRight(a.MarkerEnd, "\r\n")
	if a.MarkerStart == "" || a.MarkerEnd == "" || strings.Contains(a.MarkerStart+a.MarkerEnd, "\n") {
		return errors.New("marker_start and marker_end must each be one line of text")
	}
	return cmp.Or(a.checkSources(), a.checkBackup())
}

func planBlockreplace(ctx context.Context, t *task, args *blockreplaceArgs) (state.Plan, error) {
	parts, err := t.sourceTexts(ctx, &args.editSourceArgs)
	if err != nil {
		return state.Plan{}, err
	}
	block := textedit.Block{
		Start: args.MarkerStart, End: args.MarkerEnd, Body: textedit.WithLF(args.Content + strings.Join(parts, "")),
		AtEnd: args.Append, AtStart: args.Prepend, Before: args.Before, After: args.After,
	}
	if args.AppendNewline.Or(!strings.HasSuffix(block.Body, "\n")) {
		block.Body += "\n"
	}
	if strings.Contains(block.Body, block.Start) || strings.Contains(block.Body, block.End) {
		return state.Plan{}, errors.New("the content has one of the markers in it, " +
			"so the block could not be found again: choose other markers")
	}
	alter := func(text string) (string, error) {
		after, err := block.PutIn(text)
		if err != nil {
			return "", fmt.Errorf("%s: %w", t.path, err)
		}
		return after, nil
	}
	return t.planEdit(ctx, edit{backup: args.suffix(), hidden: value.Bool(true), alter: alter})
}
