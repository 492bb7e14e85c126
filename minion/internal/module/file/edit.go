package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"brine/internal/platform/rawpath"
	"brine/internal/platform/textfile"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/system/safefs"
)

// edit is a change to a part of a text file.
type edit struct {
	// alter gets the text without its byte order mark, and returns the new text.
	alter func(text string) (string, error)
	// backup is the suffix for a copy of the old content, or empty.
	backup string
	// creates says that a missing file counts as an empty one.
	creates, makedirs bool
	// hidden, if set, stands for the diff under show_changes: False.
	hidden value.Value
	// pending, if set, stands for the changes in a test run.
	pending *value.Map
	// changes, if set, is called after alter. Unless it returns nothing, that stands for the changes in any run.
	changes func() *value.Map
}

type editBackupArgs struct {
	Backup string `arg:"backup" default:".bak" help:"The suffix for a copy of the old content, or False for no copy."`
}

func (a *editBackupArgs) checkBackup() error {
	if rawpath.Base(a.Backup) != a.Backup {
		return errors.New("backup is a suffix for the file's name, such as .bak, and cannot hold a directory")
	}
	return nil
}

func (a *editBackupArgs) suffix() string {
	switch a.Backup {
	case "False":
		return ""
	case "True":
		return ".bak"
	default:
		return a.Backup
	}
}

// planEdit works out the new text. Other jobs' edits of the file wait until the plan has been applied or dropped.
func (t *task) planEdit(ctx context.Context, e edit) (state.Plan, error) {
	place, err := t.locate(t.path, true)
	if err != nil {
		return state.Plan{}, err
	}
	unlock, err := place.Lock(ctx)
	if err != nil {
		return state.Plan{}, err
	}
	t.Defer(unlock)
	if place.Info == nil && !e.creates {
		err := fmt.Errorf("%s does not exist: create it first, or require the state that does", t.path)
		if t.requiresCreator(ctx) {
			t.missingPath, err = err, nil
		}
		return state.Plan{}, err
	}
	before, after, err := t.edited(ctx, place, e)
	if err != nil || before == after && place.Info != nil {
		return t.correct("File"), err
	}
	t.needParent(place, e.makedirs)
	pending, done := t.describeEdit(e, place.Info == nil, before, after)
	return t.update("File", pending, func(ctx context.Context) (*value.Map, error) {
		if err := saveEdit(ctx, place, e.backup, after); err != nil {
			return nil, err
		}
		return done, nil
	}), nil
}

// requiresCreator reports whether the state requires a file state that may create its file.
func (t *task) requiresCreator(ctx context.Context) bool {
	return slices.ContainsFunc(t.RequiredFiles, func(required state.RequiredFile) bool {
		path, err := safefs.Resolve(ctx, t.users, required.Name)
		if err != nil || required.Function == "file.absent" || required.Function == "file.missing" {
			return false
		}
		own := filepath.Clean(t.path)
		return folded(filepath.Clean(path)) == folded(own) ||
			slices.Contains(t.trees[rawpath.TrimSeparators(path)], own)
	})
}

// describeEdit returns the changes of a test run, and those of a real one.
func (t *task) describeEdit(e edit, isNew bool, before, after string) (pending, done *value.Map) {
	if e.changes != nil && !t.hidesContent {
		if changes := e.changes(); changes.Len() > 0 {
			return changes, changes
		}
	}
	done = change("diff", t.diff(before, after))
	switch {
	case isNew && after == "":
		done = change("new", t.path)
	case isNew:
		return change("new", t.path), done
	case t.hidesContent && e.hidden != nil:
		done.Set("diff", e.hidden)
	}
	return cmp.Or(e.pending, done), done
}

func (t *task) edited(ctx context.Context, place *safefs.Place, e edit) (before, after string, err error) {
	if place.Info != nil {
		before, err = place.Read(ctx, t.MaxOutput)
	}
	if err != nil {
		return "", "", err
	} else if strings.ContainsRune(before, 0) {
		return "", "", fmt.Errorf("%s holds NUL bytes, so it is binary or UTF-16, and cannot be edited as text", t.path)
	}
	text := strings.TrimPrefix(before, textfile.ByteOrderMark)
	after, err = e.alter(text)
	return before, before[:len(before)-len(text)] + after, err
}

func saveEdit(ctx context.Context, place *safefs.Place, suffix, text string) error {
	if err := place.MakeParents(safefs.Rights{}); err != nil {
		return err
	}
	if place.Info != nil && suffix != "" {
		backup, err := place.Sibling(place.Name() + suffix)
		if err == nil {
			err = copyAsBackup(ctx, place, backup)
		}
		if err != nil {
			return err
		}
	}
	return place.Install(ctx, safefs.Content{From: strings.NewReader(text)})
}
