package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path"
	"slices"

	"brine/internal/function"
	"brine/internal/platform/rawpath"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/safefs"
)

func directoryState() module.State {
	return defineState(function.Spec{
		Name: "file.directory", Help: "Keep a directory, and perhaps the owner and mode of what is in it.",
		Example: "{name: /srv/shop, user: www-data, dir_mode: '0750', file_mode: '0640', recurse: [user, mode]}",
	}, planDirectory)
}

type directoryArgs struct {
	nameArgs
	DirMode  function.Mode `arg:"dir_mode,orfalse" help:"The mode of directories, in octal."`
	Mode     function.Mode `arg:"mode,orfalse" help:"Another name for dir_mode."`
	FileMode function.Mode `arg:"file_mode,orfalse" help:"The mode of files under recurse; by default dir_mode."`
	makedirsArgs
	Recurse        []string                  `arg:"recurse,orfalse" oneof:"user group mode ignore_files ignore_dirs silent" help:"A list of what to apply to the content."`
	MaxDepth       function.Optional[int]    `arg:"max_depth,evenempty" exclusive:"depth" help:"How many levels of directories recurse enters."`
	ChildrenOnly   bool                      `arg:"children_only" help:"Leave the owner and mode of the directory itself."`
	FollowSymlinks bool                      `arg:"follow_symlinks" help:"Give the owner and mode to the directory that a link at the name leads to."`
	Clean          bool                      `arg:"clean" exclusive:"depth" help:"Remove all that no required file state manages."`
	ExcludePat     function.OneOrMore        `arg:"exclude_pat,orfalse" format:"patterns" when:"clean" help:"Globs, or regular expressions after E@, for what clean leaves."`
	AllowSymlink   bool                      `arg:"allow_symlink" default:"true" help:"If false, a link to a directory does not count as one."`
	Force          bool                      `arg:"force" help:"Remove a file or link that is in the way, and an old backup."`
	Backupname     function.Optional[string] `arg:"backupname" help:"Where to move a file or link that is in the way."`
	ownerArgs
	WindowsArgs

	excluded patterns
}

func (a *directoryArgs) recurses(word string) bool { return slices.Contains(a.Recurse, word) }

func (a *directoryArgs) Check() (err error) {
	switch {
	case a.recurses("user") && a.User == "" && a.Owner == "":
		return errors.New("recurse has user, but no user is given")
	case a.recurses("group") && a.Group == "":
		return errors.New("recurse has group, but no group is given")
	case a.recurses("ignore_files") && a.recurses("ignore_dirs"):
		return errors.New("recurse can have only one of ignore_files and ignore_dirs")
	case a.Clean:
		a.excluded, err = parsePatterns("exclude_pat", a.ExcludePat)
	}
	return err
}

// directoryPlan is what file.directory asks for, and then the steps that it would take.
type directoryPlan struct {
	*task
	args *directoryArgs
	// own is for the directory. dirs and files are for what is inside, and empty if recurse leaves those alone.
	own, dirs, files rights

	pending *report
	// unwanted are the entries that clean removes, and lacking those whose rights change.
	unwanted, lacking []string
}

func planDirectory(ctx context.Context, t *task, args *directoryArgs) (state.Plan, error) {
	t.path = rawpath.TrimSeparators(t.path)
	d := &directoryPlan{task: t, args: args, pending: newReport()}
	if err := d.chooseRights(ctx); err != nil {
		return state.Plan{}, err
	}
	place, err := t.locate(t.path, false)
	if err != nil {
		return state.Plan{}, err
	}
	isGoodLink := place.IsLink() && args.AllowSymlink && !args.Force && safefs.IsDirectory(place.Path)
	if !place.IsDirectory() && !isGoodLink {
		return d.planCreation(place)
	}
	itself, dir := place, place
	if isGoodLink && (args.FollowSymlinks || args.Clean || d.recurses()) {
		if dir, err = t.locate(t.path, true); err != nil {
			return state.Plan{}, err
		} else if args.FollowSymlinks {
			itself = dir
		}
	}
	return d.planExisting(ctx, itself, dir)
}

func (d *directoryPlan) chooseRights(ctx context.Context) error {
	args := d.args
	owner, ownerErr := d.owner(ctx, args.ownerArgs)
	dirMode, dirErr := modeBits("dir_mode", args.DirMode)
	mode, modeErr := modeBits("mode", args.Mode)
	fileMode, fileErr := modeBits("file_mode", args.FileMode)
	d.own = owner.withMode(cmp.Or(dirMode, mode))
	if args.recurses("user") {
		d.dirs.user, d.dirs.Owner.UID = owner.user, owner.Owner.UID
	}
	if args.recurses("group") {
		d.dirs.group, d.dirs.Owner.GID = owner.group, owner.Owner.GID
	}
	if d.files = d.dirs; args.recurses("mode") {
		d.dirs.Mode, d.files.Mode = d.own.Mode, cmp.Or(fileMode, d.own.Mode)
	}
	if args.recurses("ignore_dirs") {
		d.dirs = rights{}
	} else if args.recurses("ignore_files") {
		d.files = rights{}
	}
	return cmp.Or(ownerErr, dirErr, modeErr, fileErr)
}

func (d *directoryPlan) recurses() bool { return d.dirs != rights{} || d.files != rights{} }

func (d *directoryPlan) rightsOf(entry *safefs.Place) rights {
	if entry.IsDirectory() {
		return d.dirs
	}
	return d.files
}

// plan makes a plan from the pending changes, and from apply, which reports each change when it has made it.
func (d *directoryPlan) plan(apply func(ctx context.Context, done *report) error) state.Plan {
	shown := func(all *report) *value.Map {
		if all.changes.Len() > 0 && d.args.recurses("silent") {
			return change("recursion", "Changes silenced")
		}
		return all.changes
	}
	if d.pending.changes.Len() == 0 {
		return d.correct("Directory")
	}
	return d.update("Directory", shown(d.pending), func(ctx context.Context) (*value.Map, error) {
		done := newReport()
		err := apply(ctx, done)
		return shown(done), err
	})
}

func (d *directoryPlan) planCreation(place *safefs.Place) (_ state.Plan, err error) {
	// makeWay, if set, takes away what is at the place. forced is the kind of thing that it then removes.
	var makeWay func(context.Context) error
	var forced string
	switch {
	case place.Info == nil:
		d.needParent(place, d.args.Makedirs)
	case d.args.Backupname.Given:
		makeWay, err = d.planMoveAside(place, d.args.Backupname.Value, d.args.Force)
	case !d.args.Force:
		err = fmt.Errorf("%s exists and is not a directory: "+
			"set force to True to replace it, or give a backupname", d.path)
	default:
		if makeWay, forced = place.Remove, "File"; place.IsLink() {
			forced = "Symlink"
		}
		d.pending.merge(change("forced", forced+" would be forcibly replaced"))
	}
	d.pending.add(d.path, change("directory", "new"))
	return d.plan(func(ctx context.Context, done *report) error {
		if makeWay != nil {
			if err := makeWay(ctx); err != nil {
				return err
			} else if forced != "" {
				done.merge(change("forced", forced+" was forcibly replaced"))
			}
		}
		err := createDirectory(place, d.own)
		if err == nil {
			done.add(d.path, change("directory", "new"))
		}
		return err
	}), err
}

// createDirectory also creates the missing parents, with the same rights.
func createDirectory(place *safefs.Place, wanted rights) error {
	if err := place.MakeParents(wanted.Rights); err != nil {
		return err
	}
	return place.MakeDirectory(wanted.Rights)
}

// planExisting is for a directory that is there. itself gets the rights, and is dir or else a link to it.
func (d *directoryPlan) planExisting(ctx context.Context, itself, dir *safefs.Place) (_ state.Plan, err error) {
	if d.args.Clean {
		if d.unwanted, err = d.planClean(ctx, dir, cleaning{excluded: d.args.excluded}); err != nil {
			return state.Plan{}, err
		}
		d.listRemoved(d.pending, d.unwanted)
	}
	if d.args.ChildrenOnly {
		d.own = rights{}
	}
	d.pending.add(d.path, d.own.lackedBy(itself))
	var unread error
	if d.recurses() {
		skipped := make(map[string]bool, len(d.unwanted))
		for _, name := range d.unwanted {
			skipped[name] = true
		}
		unread = d.findLacking(ctx, dir, ".", 0, skipped)
	}
	plan := d.plan(func(ctx context.Context, done *report) error { return d.apply(ctx, itself, dir, done) })
	// The steps so far are still taken, since one of them may make an unreadable directory readable for the next run.
	plan.Failure = unread
	return plan, nil
}

func (d *directoryPlan) listRemoved(all *report, names []string) {
	for _, name := range names {
		all.add(under(d.path, name), change("removed", "Removed due to clean"))
	}
}

// findLacking never follows a link. What one leads to is either in the tree as well, or outside it.
func (d *directoryPlan) findLacking(
	ctx context.Context, dir *safefs.Place, name string, depth int, skipped map[string]bool,
) error {
	return dir.Each(ctx, func(entry *safefs.Place) error {
		name := path.Join(name, entry.Name())
		if skipped[name] || entry.IsDirectory() && depth >= d.args.MaxDepth.Or(math.MaxInt) {
			return nil
		} else if entry.IsLink() && d.args.FollowSymlinks {
			d.Warn("recurse does not follow the links inside a directory, so it has left them and their targets alone")
			return nil
		}
		if changes := d.rightsOf(entry).lackedBy(entry); changes != nil {
			d.pending.add(under(d.path, name), changes)
			d.lacking = append(d.lacking, name)
		}
		if !entry.IsDirectory() {
			return nil
		} else if err := d.findLacking(ctx, entry, name, depth+1, skipped); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil // It has gone meanwhile.
	})
}

func (d *directoryPlan) apply(ctx context.Context, itself, dir *safefs.Place, done *report) error {
	removed, err := removeEntries(ctx, dir, d.unwanted)
	if d.listRemoved(done, removed); len(removed) > 0 {
		done.changes.Set("removed", pathList(d.path, removed))
	}
	if err != nil {
		return err
	}
	// As in Salt, a real run reports changed rights under the path, and also at the top of the changes.
	enforce := func(place *safefs.Place, name string, wanted rights) error {
		changes, err := wanted.enforce(ctx, place)
		done.add(under(d.path, name), changes)
		done.merge(changes)
		return err
	}
	if err := enforce(itself, ".", d.own); err != nil {
		return err
	}
	entries := cursor{top: dir}
	defer entries.close()
	for _, name := range d.lacking {
		mend := func(entry *safefs.Place) error { return enforce(entry, name, d.rightsOf(entry)) }
		if err := entries.visit(ctx, name, mend); err != nil {
			return err
		}
	}
	return nil
}
