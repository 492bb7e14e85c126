package filestate

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"brine/internal/statespec"
	"brine/internal/value"
	"brine/minion/internal/modules/file"
	"brine/minion/internal/state"
)

func symlinkFunction() state.Function {
	f := define("file.symlink", "Keep a symbolic link.", runSymlink, params{
		required("target", "What the link points to."),
		off("force", "Remove a file or directory that is in the way, and an old backup."),
		text("backupname", "Where to move a file or directory that is in the way: a path, or a name beside the link."),
		makedirsParam(),
		text("mode", "The mode of those directories; a link has none."),
		off("atomic", "Replace a file that is in the way. A link is always changed atomically."),
		off("inherit_user_and_group", "Leave the owner of an existing link, where user or group is not given."),
	}, ownerParams())
	f.Unsupported = append(windowsArguments(), statespec.Unsupported{
		Name: "disallow_copy_and_unlink", Harmless: value.Bool(false), Instead: "choose a backupname on the same file system, which is then only renamed",
	})
	return f
}

func runSymlink(ctx context.Context, t *task) (state.Result, error) {
	target := t.Text("target")
	if target == "" {
		return state.Result{}, errors.New("target is empty: give what the link should point to")
	}
	place, err := t.batch.Locate(t.path, false)
	if err != nil {
		return state.Result{}, err
	}
	defer place.Close()
	wanted, err := t.linkOwner(ctx, place)
	if err != nil {
		return state.Result{}, err
	}
	link := t.path + " -> " + target
	pending := change("new", t.path)
	if place.IsLink() {
		current, err := place.Target()
		if err != nil {
			return state.Result{}, err
		} else if filepath.Clean(current) == filepath.Clean(target) {
			return t.keepLinkOwner(place, wanted, link)
		}
		pending = change("change", t.path)
	} else if place.Info != nil {
		// As in Salt, a test run names no change here.
		if pending, err = nil, t.makeWayForLink(ctx, place); err != nil {
			return state.Result{}, err
		}
	}
	if t.Test {
		return state.WouldChange(pending, "The link "+link+" would be made"), nil
	}
	if !place.HasParent() {
		mode, err := t.mode("mode")
		if err == nil {
			err = makeParents(place, t.Bool("makedirs"), wanted.withMode(mode).Rights)
		}
		if err != nil {
			return state.Result{}, err
		}
	}
	if err := place.Link(target, wanted.Owner); err != nil {
		return state.Result{}, err
	}
	return state.Changed(change("new", t.path), "Made the link "+link), nil
}

func (t *task) linkOwner(ctx context.Context, place *file.Place) (rights, error) {
	wanted, err := t.owner(ctx)
	if err != nil {
		return wanted, err
	}
	if t.Bool("inherit_user_and_group") && place.IsLink() && !isWindows {
		current := place.Owner()
		if wanted.user == "" {
			wanted.Owner.UID, wanted.user = current.UID, t.users.UserName(ctx, current.UID)
		}
		if wanted.group == "" {
			wanted.Owner.GID, wanted.group = current.GID, t.users.GroupName(ctx, current.GID)
		}
	}
	return t.withDefaultOwner(ctx, wanted), nil
}

func (t *task) keepLinkOwner(place *file.Place, wanted rights, link string) (state.Result, error) {
	changes, err := t.enforce(place, wanted)
	if err != nil || changes.Len() == 0 {
		return state.Unchanged("The link " + link + " is in the correct state"), err
	}
	owner := wanted.user + ":" + wanted.group
	return t.changed(change("ownership", owner), "Gave the link "+link+" to "+owner, "The link "+link+" would be given to "+owner), nil
}

// makeWayForLink leaves nothing at a place that a link cannot be renamed over.
func (t *task) makeWayForLink(ctx context.Context, place *file.Place) error {
	switch {
	case t.Has("backupname"):
		return t.moveAside(ctx, place)
	case !t.Bool("force") && (!t.Bool("atomic") || place.IsDirectory()):
		return fmt.Errorf("%s exists and is not a link: set force to True to replace it, or give a backupname", t.path)
	case place.IsDirectory() && !t.Test:
		return place.Remove(ctx)
	default:
		return nil
	}
}

// moveAside moves what is at a place to backupname.
func (t *task) moveAside(ctx context.Context, place *file.Place) error {
	path := t.Text("backupname")
	if path != "" && path == file.Basename(path) {
		path = file.Join(file.Dirname(place.Path), path)
	} else if !filepath.IsAbs(path) {
		return errors.New("backupname must be an absolute path, or a name with no directory")
	}
	backup, err := t.batch.Locate(path, false)
	if err != nil {
		return err
	}
	defer backup.Close()
	if backup.Info != nil && !t.Bool("force") {
		return fmt.Errorf("%s is in the way, and so is its backupname %s: set force to True to replace the backup", t.path, path)
	} else if !backup.HasParent() && !t.Test {
		return fmt.Errorf("the directory of the backupname %s does not exist: create it first", path)
	}
	return t.move(ctx, place, backup)
}

// move renames what is at one place over whatever is at another.
func (t *task) move(ctx context.Context, from, to *file.Place) error {
	if err := apart(from, to); err != nil || t.Test {
		return err
	}
	// A file is renamed over a file in one step.
	if to.Info != nil && (from.IsDirectory() || file.IsDirectory(to.Path)) {
		if err := to.Remove(ctx); err != nil {
			return err
		}
	}
	return from.MoveTo(ctx, to)
}

// apart refuses two places of which one holds the other, since clearing one would destroy both.
func apart(from, to *file.Place) error {
	if isWithin(from.Path, to.Path) || isWithin(to.Path, from.Path) {
		return fmt.Errorf("%s and %s are the same, or one is inside the other", from.Path, to.Path)
	}
	return nil
}
