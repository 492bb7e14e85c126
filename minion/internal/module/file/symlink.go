package file

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/system/safefs"
)

func symlinkFunction() oldstate.Function {
	f := define("file.symlink", "Keep a symbolic link.", runSymlink, params{
		required("target", "What the link points to."),
		off("force", "Remove a file or directory that is in the way, and an old backup."),
		text("backupname", "Where to move a file or directory that is in the way: a path, or a name beside the link."),
		makedirsParam(),
		text("mode", "The mode of those directories; a link has none."),
		off("atomic", "Replace a file that is in the way. A link is always changed atomically."),
		off("inherit_user_and_group", "Leave the owner of an existing link, where user or group is not given."),
	}, ownerParams())
	f.Unsupported = append(windowsArguments(), function.Refusal{
		Name: "disallow_copy_and_unlink", Harmless: value.Bool(false), Instead: "choose a backupname on the same file system, which is then only renamed",
	})
	return f
}

func runSymlink(ctx context.Context, t *task) (oldstate.Result, error) {
	target := t.Text("target")
	if target == "" {
		return oldstate.Result{}, errors.New("target is empty: give what the link should point to")
	}
	place, err := t.batch.Locate(t.path, false)
	if err != nil {
		return oldstate.Result{}, err
	}
	defer place.Close()
	wanted, err := t.linkOwner(ctx, place)
	if err != nil {
		return oldstate.Result{}, err
	}
	link := t.path + " -> " + target
	pending := change("new", t.path)
	if place.IsLink() {
		current, err := place.Target()
		if err != nil {
			return oldstate.Result{}, err
		} else if filepath.Clean(current) == filepath.Clean(target) {
			return t.keepLinkOwner(ctx, place, wanted, link)
		}
		pending = change("change", t.path)
	} else if place.Info != nil {
		// As in Salt, a test run names no change here.
		if pending, err = nil, t.makeWayForLink(ctx, place); err != nil {
			return oldstate.Result{}, err
		}
	}
	if t.Test {
		return oldstate.WouldChange(pending, "The link "+link+" would be made"), nil
	}
	if !place.HasParent() {
		mode, err := t.mode("mode")
		if err == nil {
			err = makeParents(place, t.Bool("makedirs"), wanted.withMode(mode).Rights)
		}
		if err != nil {
			return oldstate.Result{}, err
		}
	}
	if err := place.Link(target, wanted.Owner); err != nil {
		return oldstate.Result{}, err
	}
	return oldstate.Changed(change("new", t.path), "Made the link "+link), nil
}

func (t *task) linkOwner(ctx context.Context, place *safefs.Place) (rights, error) {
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

// keepLinkOwner's changes name the old owner in a test run, as Salt's do.
func (t *task) keepLinkOwner(ctx context.Context, place *safefs.Place, wanted rights, link string) (oldstate.Result, error) {
	changes, err := t.enforce(place, wanted)
	if err != nil || changes.Len() == 0 {
		return oldstate.Unchanged("The link " + link + " is in the correct state"), err
	}
	owner := wanted.user + ":" + wanted.group
	if t.Test {
		old := t.users.UserName(ctx, place.Owner().UID) + ":" + t.users.GroupName(ctx, place.Owner().GID)
		return oldstate.WouldChange(change("ownership", old), "The link "+link+" would be given to "+owner), nil
	}
	return oldstate.Changed(change("ownership", owner), "Gave the link "+link+" to "+owner), nil
}

// makeWayForLink leaves nothing at a place that a link cannot be renamed over.
func (t *task) makeWayForLink(ctx context.Context, place *safefs.Place) error {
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
