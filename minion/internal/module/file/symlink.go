package file

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"brine/internal/function"
	"brine/internal/state"
	"brine/minion/internal/module"
	"brine/minion/internal/system/safefs"
)

func symlinkState() module.State {
	return defineState(function.Spec{
		Name: "file.symlink", Help: "Keep a symbolic link.",
		Example: "{name: /etc/nginx/sites-enabled/shop, target: ../sites-available/shop}",
	}, planSymlink)
}

type symlinkStateArgs struct {
	nameArgs
	Target     string                    `arg:"target,required" help:"What the link points to."`
	Force      bool                      `arg:"force" help:"Remove a file or directory that is in the way, and an old backup."`
	Backupname function.Optional[string] `arg:"backupname" help:"Where to move a file or directory that is in the way: a path, or a name beside the link."`
	makedirsArgs
	Mode    function.Mode `arg:"mode,orfalse" oneof:"keep" help:"The mode of those directories; a link has none."`
	Atomic  bool          `arg:"atomic" help:"Replace a file that is in the way. A link is always changed atomically."`
	Inherit bool          `arg:"inherit_user_and_group" help:"Leave the owner of an existing link, where user or group is not given."`
	ownerArgs
	WindowsArgs
	_ function.Unsupported `arg:"disallow_copy_and_unlink" harmless:"false" instead:"choose a backupname on the same file system, which is then only renamed"`
}

func (a *symlinkStateArgs) Check() error {
	if a.Target == "" {
		return errors.New("target is empty: give what the link should point to")
	}
	return nil
}

func planSymlink(ctx context.Context, t *task, args *symlinkStateArgs) (state.Plan, error) {
	place, err := t.locate(t.path, false)
	if err != nil {
		return state.Plan{}, err
	}
	wanted, err := t.linkOwner(ctx, place, args)
	if err != nil {
		return state.Plan{}, err
	}
	link, pending := t.path+" -> "+args.Target, change("new", t.path)
	// makeWay, if set, has to run before the link can be made.
	var makeWay func(context.Context) error
	switch {
	case place.IsLink():
		current, err := place.Target()
		if err != nil {
			return state.Plan{}, err
		} else if filepath.Clean(current) == filepath.Clean(args.Target) {
			return t.planLinkOwner(ctx, place, wanted, link), nil
		}
		pending = change("change", t.path)
	case place.Info != nil:
		pending = nil // As in Salt, a test run names no change here.
		makeWay, err = t.planWayForLink(place, args)
	case !place.HasParent():
		t.needParent(place, args.Makedirs)
		wanted.Mode, err = modeBits("mode", args.Mode)
		makeWay = func(context.Context) error { return place.MakeParents(wanted.Rights) }
	}
	would, done := "The link "+link+" would be made", "Made the link "+link
	return predicting(pending, state.Change(change("new", t.path), would, done, func(ctx context.Context) error {
		if makeWay != nil {
			if err := makeWay(ctx); err != nil {
				return err
			}
		}
		return place.Link(args.Target, wanted.Owner)
	})), err
}

func (t *task) linkOwner(ctx context.Context, place *safefs.Place, args *symlinkStateArgs) (rights, error) {
	wanted, err := t.owner(ctx, args.ownerArgs)
	if err != nil {
		return wanted, err
	}
	if args.Inherit && place.IsLink() && !isWindows {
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

// planLinkOwner is for a link that has the right target. As in Salt, a test run names the old owner.
func (t *task) planLinkOwner(ctx context.Context, place *safefs.Place, wanted rights, link string) state.Plan {
	if wanted.lackedBy(place) == nil {
		return state.NoChange("The link " + link + " is in the correct state")
	}
	old := t.users.UserName(ctx, place.Owner().UID) + ":" + t.users.GroupName(ctx, place.Owner().GID)
	owner := wanted.user + ":" + wanted.group
	would, done := "The link "+link+" would be given to "+owner, "Gave the link "+link+" to "+owner
	give := func(context.Context) error { return place.SetRights(wanted.Rights) }
	return predicting(change("ownership", old), state.Change(change("ownership", owner), would, done, give))
}

// planWayForLink returns what clears a place that holds a file or directory, or nil if the link can be renamed over it.
func (t *task) planWayForLink(place *safefs.Place, args *symlinkStateArgs) (func(context.Context) error, error) {
	switch {
	case args.Backupname.Given:
		return t.planMoveAside(place, args.Backupname.Value, args.Force)
	case !args.Force && (!args.Atomic || place.IsDirectory()):
		return nil, fmt.Errorf("%s exists and is not a link: "+
			"set force to True to replace it, or give a backupname", t.path)
	case place.IsDirectory():
		return place.Remove, nil
	default:
		return nil, nil
	}
}
