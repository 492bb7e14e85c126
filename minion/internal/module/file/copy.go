package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"brine/minion/internal/oldstate"
	"brine/minion/internal/system/safefs"
)

func copyFunction() oldstate.Function {
	return define("file.copy", "Copy a local file or directory, unless the name exists.", runCopy, params{
		required("source", "The path to copy."),
		off("force", "Replace what is at the name, if it differs."),
		off("subdir", "If the name is a directory, put the copy inside it."),
		off("preserve", "Take the owner and mode from the source, not from the arguments."),
		text("mode", "The mode, in octal; by default the source's."),
		makedirsParam(),
		text("dir_mode", "The mode of those directories."),
	}, ownerParams())
}

func runCopy(ctx context.Context, t *task) (oldstate.Result, error) {
	origin, err := safefs.Resolve(ctx, t.users, t.Text("source"))
	if err != nil {
		return oldstate.Result{}, fmt.Errorf("source must be a local path (for a URL, use file.managed): %w", err)
	}
	from, err := t.batch.Locate(origin, true)
	if err != nil {
		return oldstate.Result{}, err
	}
	defer from.Close()
	if from.Info == nil {
		return oldstate.Result{}, fmt.Errorf("the source %s does not exist", origin)
	}
	path := t.path
	if t.Bool("subdir") && safefs.IsDirectory(path) {
		path = safefs.Join(path, filepath.Base(origin))
	}
	to, err := t.batch.Locate(path, false)
	if err != nil {
		return oldstate.Result{}, err
	}
	defer to.Close()
	if to.Info != nil && !t.Bool("force") {
		return oldstate.Unchanged(path + " exists, and force is not set"), nil
	}
	wanted, err := t.copyRights(ctx, from)
	if err != nil {
		return oldstate.Result{}, err
	}
	changed, err := t.copy(ctx, from, to, wanted)
	switch {
	case !changed:
		return oldstate.Unchanged(path + " is a copy of " + origin), err
	case t.Test:
		return oldstate.WouldChange(nil, origin+" would be copied to "+path), err
	default:
		changes := change(path, origin)
		if !t.Bool("preserve") {
			notable := unlikeOurs(wanted.Rights)
			notable.Mode = from.Lacks(notable).Mode
			wanted.describe(changes, notable)
		}
		return oldstate.Changed(changes, "Copied "+origin+" to "+path), err
	}
}

func (t *task) copyRights(ctx context.Context, from *safefs.Place) (wanted rights, err error) {
	if t.Bool("preserve") {
		if isWindows {
			return wanted, notOnWindows("preserve")
		}
		wanted.Rights = from.CopiedRights(from.Owner())
		return wanted, nil
	}
	if wanted, err = t.owner(ctx); err != nil {
		return wanted, err
	}
	wanted = t.withDefaultOwner(ctx, wanted)
	mode, err := t.mode("mode")
	return wanted.withMode(cmp.Or(mode, from.CopiedRights(wanted.Owner).Mode)), err
}

func (t *task) copy(ctx context.Context, from, to *safefs.Place, wanted rights) (changed bool, err error) {
	dirMode, modeErr := t.mode("dir_mode")
	if err := cmp.Or(apart(from, to), modeErr); err != nil {
		return false, err
	}
	m := &mirror{ctx: ctx, test: t.Test}
	if to.Info != nil || t.Test {
		err = m.entry(from, to, wanted.Rights)
		return m.changed, err
	}
	if err := makeParents(to, t.Bool("makedirs"), wanted.parents(dirMode)); err != nil {
		return false, err
	}
	// A part of a copy must not stay under the name, where the next run would take it for finished.
	staged, err := to.Temporary()
	if err != nil {
		return false, err
	}
	if err = m.entry(from, staged, wanted.Rights); err == nil {
		if err = t.batch.Sync(); err == nil {
			err = to.ReplaceWith(staged)
		}
	}
	if err != nil {
		return false, errors.Join(fmt.Errorf("cannot copy to %s: %w", to.Path, err), staged.Remove(context.WithoutCancel(ctx)))
	}
	return true, nil
}
