package file

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"brine/internal/function"
	"brine/internal/language/pyregexp"
	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/system/safefs"
)

// edit is a change to a part of a text file.
type edit struct {
	// apply gets the text without its byte order mark.
	apply func(text string) (string, error)
	// backup is the suffix for a copy of the old content, or empty.
	backup string
	// creates says that a missing file counts as an empty one.
	creates bool
	// hidden, if set, stands for the diff under show_changes: False.
	hidden value.Value
	// pending, if set, stands for the changes in a test run.
	pending *value.Map
}

func backupParam() function.Param {
	return textOr("backup", ".bak", "The suffix for a copy of the old content, or False for no copy.")
}

func (t *task) backupSuffix() string {
	if suffix := t.optional("backup"); suffix != "True" {
		return suffix
	}
	return ".bak"
}

func (t *task) edit(ctx context.Context, e edit) (oldstate.Result, error) {
	if safefs.Basename(e.backup) != e.backup {
		return oldstate.Result{}, errors.New("backup is a suffix for the file's name, such as .bak, and cannot hold a directory")
	}
	place, err := t.batch.Locate(t.path, true)
	if err != nil {
		return oldstate.Result{}, err
	}
	defer place.Close()
	unlock, err := place.Lock(ctx)
	if err != nil {
		return oldstate.Result{}, err
	}
	defer unlock()
	before, after, err := t.edited(ctx, place, e)
	if err != nil || before == after && place.Info != nil {
		return oldstate.Unchanged(fmt.Sprintf("File %s is in the correct state", t.path)), err
	}
	changes := change("diff", t.diff(before, after))
	switch {
	case place.Info == nil && (t.Test || after == ""):
		changes = change("new", t.path)
	case t.Test && e.pending != nil:
		changes = e.pending
	case t.hidesContent() && e.hidden != nil:
		changes.Set("diff", e.hidden)
	}
	if !t.Test {
		if err := t.save(ctx, place, e, after); err != nil {
			return oldstate.Result{}, err
		}
	}
	return t.changed(changes, fmt.Sprintf("File %s updated", t.path), fmt.Sprintf("File %s would be changed", t.path)), nil
}

func (t *task) edited(ctx context.Context, place *safefs.Place, e edit) (before, after string, err error) {
	if place.Info != nil {
		before, err = place.Read(ctx, t.MaxOutput)
	} else if !e.creates {
		err = fmt.Errorf("%s does not exist: create it first, or require the state that does", t.path)
	}
	if err != nil {
		return "", "", err
	} else if strings.ContainsRune(before, 0) {
		return "", "", fmt.Errorf("%s holds NUL bytes, so it is binary or UTF-16, and cannot be edited as text", t.path)
	}
	text := strings.TrimPrefix(before, byteOrderMark)
	after, err = e.apply(text)
	return before, before[:len(before)-len(text)] + after, err
}

func (t *task) save(ctx context.Context, place *safefs.Place, e edit, text string) error {
	if place.Info == nil {
		if err := makeParents(place, t.Bool("makedirs"), safefs.Rights{}); err != nil {
			return err
		}
	} else if e.backup != "" {
		backup, err := place.Sibling(place.Name() + e.backup)
		if err == nil {
			err = copyAsBackup(ctx, place, backup)
		}
		if err != nil {
			return err
		}
	}
	return place.Install(ctx, safefs.Content{From: strings.NewReader(text)})
}

func replaceFunction() oldstate.Function {
	flags := typed("flags", function.List, "Any of IGNORECASE, MULTILINE, DOTALL and VERBOSE, or the sum of Python's numbers for them.")
	flags.Default = value.NewList(value.Text("MULTILINE"))
	return define("file.replace", "Replace the matches of a regular expression in a file.", runReplace, params{
		required("pattern", "A regular expression, as in Python."),
		required("repl", `The replacement, in which \1 and \g<name> stand for groups.`),
		typed("count", function.Int, "The most matches to replace; by default all."),
		flags,
		text("bufsize", "Has no effect, as the whole file is read."),
		off("append_if_not_found", "If nothing matches, add the replacement as the last line, unless the file has it."),
		off("prepend_if_not_found", "If nothing matches, add the replacement as the first line, unless the file has it."),
		text("not_found_content", "The line to add in place of the replacement."),
		backupParam(),
		off("ignore_if_missing", "Succeed if the file is missing."),
		off("backslash_literal", "Take backslashes in the replacement as they stand."),
	}, showParams())
}

func runReplace(ctx context.Context, t *task) (oldstate.Result, error) {
	flags, err := pyregexp.ParseFlags(t.Texts("flags"))
	if err != nil {
		return oldstate.Result{}, err
	}
	replace := safefs.Replace{
		Search: safefs.Search{Pattern: t.Text("pattern"), Flags: flags, Limit: t.MaxOutput},
		With:   t.Text("repl"), Literal: t.Bool("backslash_literal"), Count: int(t.Int("count")), NotFoundContent: t.Text("not_found_content"),
	}
	switch atEnd, atStart := t.Bool("append_if_not_found"), t.Bool("prepend_if_not_found"); {
	case replace.Count < 0:
		return oldstate.Result{}, errors.New("count cannot be negative: use 0 for every match")
	case atEnd && atStart:
		return oldstate.Result{}, errors.New("give only one of append_if_not_found and prepend_if_not_found")
	case atEnd:
		replace.IfNotFound = safefs.AddAtEnd
	case atStart:
		replace.IfNotFound = safefs.AddAtStart
	}
	if found, err := exists(t.path); err == nil && !found && t.Bool("ignore_if_missing") {
		return oldstate.Unchanged(fmt.Sprintf("File %s is missing, and ignore_if_missing is True", t.path)), nil
	}
	return t.edit(ctx, edit{backup: t.backupSuffix(), hidden: value.Bool(true), apply: func(text string) (string, error) {
		after, err := replace.Edit(ctx, text)
		if errors.Is(err, pyregexp.ErrTooLong) {
			err = fmt.Errorf("%s would grow past max_output_size (%d bytes): check the pattern, or raise that setting", t.path, t.MaxOutput)
		}
		return after, t.hidePattern(err)
	}})
}
