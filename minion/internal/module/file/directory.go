package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/system/safefs"
)

// maxListed bounds the paths that one state names in its changes.
const maxListed = 10_000

func directoryFunction() oldstate.Function {
	f := define("file.directory", "Keep a directory, and perhaps the owner and mode of what is in it.", runDirectory, params{
		text("dir_mode", "The mode of directories, in octal."),
		text("mode", "Another name for dir_mode."),
		text("file_mode", "The mode of files under recurse; by default dir_mode."),
		makedirsParam(),
		typed("recurse", function.List, "What to apply to the content: any of user, group, mode, ignore_files, ignore_dirs and silent."),
		typed("max_depth", function.Int, "How many levels of directories recurse enters."),
		off("children_only", "Leave the owner and mode of the directory itself."),
		off("follow_symlinks", "Give the owner and mode to the directory that a link at the name leads to."),
		off("clean", "Remove all that no required file state manages."),
		free("exclude_pat", "Globs, or regular expressions after E@, for what clean leaves."),
		on("allow_symlink", "If false, a link to a directory does not count as one."),
		off("force", "Remove a file or link that is in the way, and an old backup."),
		text("backupname", "Where to move a file or link that is in the way."),
	}, ownerParams())
	f.Unsupported = windowsArguments()
	return f
}

// report collects the changes to many paths.
type report struct {
	changes *value.Map
	// unlisted counts those past maxListed.
	unlisted int
}

func (r *report) add(path string, changes *value.Map) {
	if changes.Len() == 0 {
		return
	} else if r.changes.Len() >= maxListed {
		r.leaveOut(1)
		return
	}
	r.changes.Put(value.TextOrBytes(path), changes)
}

func (r *report) leaveOut(count int) {
	if count > 0 {
		r.unlisted += count
		r.changes.Set("unlisted", value.Int(r.unlisted))
	}
}

// merge adds changes that belong to no one path.
func (r *report) merge(changes *value.Map) {
	for key, item := range changes.All() {
		r.changes.Put(key, item)
	}
}

// wantedDirectory is what file.directory asks for.
type wantedDirectory struct {
	rights
	// dirs and files are for what is inside. They are nil if recurse leaves those alone.
	dirs, files *rights
	report
}

func runDirectory(ctx context.Context, t *task) (oldstate.Result, error) {
	t.path = safefs.TrimSeparators(t.path)
	wanted, err := t.wantedDirectory(ctx)
	if err != nil {
		return oldstate.Result{}, err
	}
	err = t.keepDirectory(ctx, wanted)
	changes := wanted.changes
	if changes.Len() == 0 {
		return oldstate.Unchanged(fmt.Sprintf("Directory %s is in the correct state", t.path)), err
	}
	if slices.Contains(t.Texts("recurse"), "silent") {
		changes = change("recursion", "Changes silenced")
	}
	return t.changed(changes, fmt.Sprintf("Directory %s updated", t.path), fmt.Sprintf("Directory %s would be changed", t.path)), err
}

func (t *task) wantedDirectory(ctx context.Context) (*wantedDirectory, error) {
	if t.Has("max_depth") && t.Bool("clean") {
		return nil, errors.New("give only one of max_depth and clean")
	}
	owner, ownerErr := t.owner(ctx)
	dirMode, dirErr := t.mode("dir_mode")
	mode, modeErr := t.mode("mode")
	fileMode, fileErr := t.mode("file_mode")
	if err := cmp.Or(ownerErr, dirErr, modeErr, fileErr); err != nil {
		return nil, err
	}
	wanted := &wantedDirectory{rights: owner.withMode(cmp.Or(dirMode, mode)), report: report{changes: value.NewMap()}}
	var dirs, files rights
	words := t.Texts("recurse")
	for _, word := range words {
		switch {
		case word == "user" && owner.user == "", word == "group" && owner.group == "":
			return nil, fmt.Errorf("recurse has %s, but no %[1]s is given", word)
		case word == "user":
			dirs.user, dirs.Owner.UID = owner.user, owner.Owner.UID
		case word == "group":
			dirs.group, dirs.Owner.GID = owner.group, owner.Owner.GID
		case word == "mode":
			dirs.Mode = wanted.Mode
		case !slices.Contains([]string{"ignore_files", "ignore_dirs", "silent", "False"}, word):
			return nil, fmt.Errorf("recurse cannot have %.40q: give a list of user, group, mode, ignore_files, ignore_dirs and silent", word)
		}
	}
	if files = dirs; slices.Contains(words, "mode") {
		files.Mode = cmp.Or(fileMode, dirs.Mode)
	}
	ignoreFiles, ignoreDirs := slices.Contains(words, "ignore_files"), slices.Contains(words, "ignore_dirs")
	if ignoreFiles && ignoreDirs {
		return nil, errors.New("recurse can have only one of ignore_files and ignore_dirs")
	}
	if !ignoreDirs && dirs != (rights{}) {
		wanted.dirs = &dirs
	}
	if !ignoreFiles && files != (rights{}) {
		wanted.files = &files
	}
	return wanted, nil
}

func (t *task) keepDirectory(ctx context.Context, wanted *wantedDirectory) error {
	place, err := t.batch.Locate(t.path, false)
	if err != nil {
		return err
	}
	defer place.Close()
	isGoodLink := place.IsLink() && t.Bool("allow_symlink") && !t.Bool("force") && safefs.IsDirectory(place.Path)
	if !place.IsDirectory() && !isGoodLink {
		return t.createDirectory(ctx, place, wanted)
	}
	itself, dir := place, place
	if isGoodLink && (t.Bool("follow_symlinks") || t.Bool("clean") || wanted.dirs != nil || wanted.files != nil) {
		if dir, err = t.batch.Locate(t.path, true); err != nil {
			return err
		}
		defer dir.Close()
		if t.Bool("follow_symlinks") {
			itself = dir
		}
	}
	if t.Bool("clean") {
		removed, err := t.clean(ctx, dir, nil)
		for _, path := range removed {
			wanted.add(path, change("removed", "Removed due to clean"))
		}
		if len(removed) > 0 && !t.Test {
			wanted.changes.Set("removed", pathList(removed))
		}
		if err != nil {
			return err
		}
	}
	if !t.Bool("children_only") {
		if err := t.enforceListed(itself, t.path, &wanted.rights, &wanted.report); err != nil {
			return err
		}
	}
	if wanted.dirs == nil && wanted.files == nil {
		return nil
	}
	return t.enforceUnder(ctx, dir, t.path, 0, wanted)
}

func (t *task) createDirectory(ctx context.Context, place *safefs.Place, wanted *wantedDirectory) (err error) {
	if place.Info != nil {
		kind := "File"
		if place.IsLink() {
			kind = "Symlink"
		}
		switch {
		case t.Has("backupname"):
			err = t.moveAside(ctx, place)
		case !t.Bool("force"):
			err = fmt.Errorf("%s exists and is not a directory: set force to True to replace it, or give a backupname", t.path)
		case t.Test:
			wanted.merge(change("forced", kind+" would be forcibly replaced"))
		default:
			if err = place.Remove(ctx); err == nil {
				wanted.merge(change("forced", kind+" was forcibly replaced"))
			}
		}
	}
	if err == nil && !t.Test {
		if err = makeParents(place, t.Bool("makedirs"), wanted.Rights); err == nil {
			err = place.MakeDirectory(wanted.Rights)
		}
	}
	if err == nil {
		wanted.add(t.path, change("directory", "new"))
	}
	return err
}

// enforceListed reports changed rights under the path and, as Salt does, in a real run also at the top.
func (t *task) enforceListed(place *safefs.Place, path string, wanted *rights, all *report) error {
	if wanted == nil {
		return nil
	}
	changes, err := t.enforce(place, *wanted)
	if all.add(path, changes); !t.Test {
		all.merge(changes)
	}
	return err
}

// enforceUnder never follows a link. What one leads to is either in the tree as well, or outside it.
func (t *task) enforceUnder(ctx context.Context, dir *safefs.Place, path string, depth int64, wanted *wantedDirectory) error {
	return dir.Each(ctx, func(entry *safefs.Place) (err error) {
		path := safefs.Join(path, entry.Name())
		switch {
		case entry.IsLink() && t.Bool("follow_symlinks"):
			t.warn("recurse does not follow the links inside a directory, so it has left them and their targets alone")
		case !entry.IsDirectory():
			err = t.enforceListed(entry, path, wanted.files, &wanted.report)
		case !t.Has("max_depth") || depth < t.Int("max_depth"):
			if err = t.enforceListed(entry, path, wanted.dirs, &wanted.report); err == nil {
				err = t.enforceUnder(ctx, entry, path, depth+1, wanted)
			}
		}
		if errors.Is(err, fs.ErrNotExist) { // It has gone meanwhile.
			return nil
		}
		return err
	})
}
