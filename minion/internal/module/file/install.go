package file

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"

	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/system/safefs"
)

// wantedFile is a whole file, as file.managed, recurse or serialize describes it.
type wantedFile struct {
	rights
	// content is nil if any will do.
	content *content
	// prepare, if set, fills in the content once it is needed.
	prepare           func(*wantedFile) error
	replace, makedirs bool
	dirMode           *fs.FileMode
	checks            []string
}

// manage keeps the file that the state names.
func (t *task) manage(ctx context.Context, wanted wantedFile, follow bool) (oldstate.Result, error) {
	if !t.Bool("create") && !safefs.IsFile(t.path) {
		return oldstate.Unchanged(fmt.Sprintf("File %s is missing, and create is False", t.path)), nil
	}
	if safefs.Basename(t.path) == "" {
		return oldstate.Result{}, fmt.Errorf("%s names a directory: give the file's name too, or use file.directory", t.path)
	}
	place, err := t.batch.Locate(t.path, follow)
	if err != nil {
		return oldstate.Result{}, err
	}
	defer place.Close()
	changes, err := t.keepFile(ctx, place, t.path, wanted)
	if err != nil || changes.Len() == 0 {
		return oldstate.Unchanged(fmt.Sprintf("File %s is in the correct state", t.path)), err
	}
	return t.changed(changes, fmt.Sprintf("File %s updated", t.path), fmt.Sprintf("File %s would be changed", t.path)), nil
}

// keepFile brings one file into its state, and returns the changes. path is its name for the user.
func (t *task) keepFile(ctx context.Context, place *safefs.Place, path string, wanted wantedFile) (*value.Map, error) {
	exists := place.Info != nil
	if place.IsDirectory() {
		return nil, fmt.Errorf("%s is a directory: remove it with file.absent, or use file.directory", path)
	}
	if exists && (!wanted.replace || wanted.content == nil && wanted.prepare == nil) {
		return t.enforce(place, wanted.rights)
	}
	if exists && !place.IsFile() && !place.IsLink() {
		return nil, fmt.Errorf("%s is not a regular file: remove it with file.absent", place.Path)
	}
	if wanted.prepare != nil {
		if err := wanted.prepare(&wanted); err != nil {
			return nil, err
		}
	}
	if place.IsFile() {
		if same, err := wanted.content.isIn(ctx, place); err != nil {
			return nil, err
		} else if same {
			return t.enforce(place, wanted.rights)
		}
	}
	changes, err := t.describeFile(ctx, place, path, wanted)
	if err != nil || t.Test {
		return changes, err
	}
	if wanted.content == nil {
		wanted.content = &content{}
	}
	return changes, t.install(ctx, place, path, wanted)
}

// describeFile returns the changes that installing a file makes.
func (t *task) describeFile(ctx context.Context, place *safefs.Place, path string, wanted wantedFile) (*value.Map, error) {
	switch {
	case place.IsFile():
		diff, err := t.diffWith(ctx, place, wanted.content)
		return wanted.describe(change("diff", diff), place.Lacks(wanted.Rights)), err
	case place.IsLink():
		return wanted.describe(change("diff", "Replace symbolic link with regular file"), wanted.Rights), nil
	case t.Test:
		return change("newfile", path), nil
	}
	changes := change("diff", "New file")
	if wanted.content == nil {
		changes = change("new", fmt.Sprintf("file %s created", path))
	}
	return wanted.describe(changes, unlikeOurs(wanted.Rights)), nil
}

func (t *task) diffWith(ctx context.Context, place *safefs.Place, next *content) (string, error) {
	if t.hidesContent() {
		return hiddenDiff, nil
	} else if place.Info.Size() > maxCompared {
		return largeDiff, nil
	}
	before, err := head(ctx, place.Open, maxCompared)
	if err != nil {
		return "", err
	}
	after, err := head(ctx, next.open, maxCompared)
	return t.diff(before, after), err
}

func missingParent(path string) error {
	return fmt.Errorf("the directory %s does not exist: create it first, or set makedirs to True", filepath.Dir(path))
}

// makeParents creates the directories above a place, if the state allows it.
func makeParents(place *safefs.Place, makedirs bool, rights safefs.Rights) error {
	if !place.HasParent() && !makedirs {
		return missingParent(place.Path)
	}
	return place.MakeParents(rights)
}

func (t *task) install(ctx context.Context, place *safefs.Place, path string, wanted wantedFile) error {
	if !place.HasParent() && !wanted.makedirs {
		return missingParent(place.Path)
	}
	from, err := wanted.content.open(ctx)
	if err != nil {
		return err
	}
	defer from.Close()
	if err := t.check(ctx, path, wanted); err != nil {
		return err
	}
	if err := place.MakeParents(wanted.parents(wanted.dirMode)); err != nil {
		return err
	}
	if err := t.backUp(ctx, place); err != nil {
		return err
	}
	return place.Install(ctx, safefs.Content{From: from, Rights: wanted.Rights, Renewable: wanted.replace})
}
