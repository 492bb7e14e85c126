package file

import (
	"context"
	"fmt"
	"io/fs"

	"brine/internal/platform/rawpath"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/system/safefs"
)

// maxHeld bounds the rendered templates that one plan keeps in memory. Past it, file.recurse
// renders each template a second time, when it writes the file.
const maxHeld = 32 << 20

// wantedFile is a whole file, as file.managed, recurse or serialize describes it.
type wantedFile struct {
	// path is the file's name in results.
	path string
	rights
	// content is nil if any will do.
	content *content
	// prepare, if set, fills in the content. It is not called for a file that is left alone.
	prepare func(context.Context, *wantedFile) error
	// diff, if set, is reported in place of the diff of the text.
	diff    value.Value
	replace bool
	dirMode *fs.FileMode
	backup  string
	check   checkCmdArgs
}

// step makes a planned change at a place, and returns the changes for the result.
type step func(ctx context.Context, place *safefs.Place) (*value.Map, error)

// notCreated is the plan for a missing file with create: False.
func (t *task) notCreated() state.Plan {
	return state.NoChange("File " + t.path + " is missing, and create is False")
}

// planWholeFile plans the file that the state names.
func (t *task) planWholeFile(ctx context.Context, wanted *wantedFile, follow, makedirs bool) (state.Plan, error) {
	if rawpath.Base(t.path) == "" {
		return state.Plan{}, fmt.Errorf("%s names a directory: give the file's name too, or use file.directory", t.path)
	}
	place, err := t.locate(t.path, follow)
	if err != nil {
		return state.Plan{}, err
	}
	pending, apply, err := t.planFile(ctx, place, wanted)
	if apply == nil {
		return t.correct("File"), err
	}
	t.needParent(place, makedirs)
	return t.update("File", pending, func(ctx context.Context) (*value.Map, error) { return apply(ctx, place) }), nil
}

// planFile compares one file with what is wanted. It returns the changes for a test run, and the step
// that makes them, which is nil if there are none. The step does not hold the place open.
func (t *task) planFile(
	ctx context.Context, place *safefs.Place, wanted *wantedFile,
) (pending *value.Map, apply step, err error) {
	switch exists := place.Info != nil; {
	case place.IsDirectory():
		return nil, nil, fmt.Errorf("%s is a directory: remove it with file.absent, or use file.directory", wanted.path)
	case exists && (!wanted.replace || wanted.content == nil && wanted.prepare == nil):
		pending, apply = planRights(place, wanted.rights)
		return pending, apply, nil
	case exists && !place.IsFile() && !place.IsLink():
		return nil, nil, fmt.Errorf("%s is not a regular file: remove it with file.absent", place.Path)
	}
	givenMode := wanted.Mode
	if wanted.prepare != nil {
		if err := wanted.prepare(ctx, wanted); err != nil {
			return nil, nil, err
		}
	}
	if place.IsFile() {
		if same, err := wanted.content.isIn(ctx, place); err != nil {
			return nil, nil, err
		} else if same {
			pending, apply = planRights(place, wanted.rights)
			return pending, apply, nil
		}
	}
	if pending, apply, err = t.planInstall(ctx, place, wanted); err != nil || wanted.prepare == nil {
		return pending, apply, err
	}
	if size := len(wanted.content.text); size > 0 && t.heldBytes > maxHeld {
		wanted.content, wanted.Mode = nil, givenMode
	} else {
		t.heldBytes += size
	}
	return pending, apply, nil
}

// planInstall is planFile for a file that has to be written.
func (t *task) planInstall(
	ctx context.Context, place *safefs.Place, wanted *wantedFile,
) (pending *value.Map, apply step, err error) {
	key, summary, lacking := "diff", wanted.diff, unlikeOurs(wanted.Rights)
	switch {
	case place.IsFile():
		if lacking = place.Lacks(wanted.Rights); summary == nil {
			summary, err = t.diffWith(ctx, place, wanted.content)
		}
	case place.IsLink():
		summary, lacking = value.Text("Replace symbolic link with regular file"), wanted.Rights
	case wanted.content == nil:
		key, summary, wanted.content = "new", value.TextOrBytes("file "+wanted.path+" created"), &content{}
	default:
		summary = value.Text("New file")
	}
	if err != nil {
		return nil, nil, err
	}
	changes := func() *value.Map { return wanted.describe(value.NewMap().Set(key, summary), lacking) }
	if pending = change("newfile", wanted.path); place.Info != nil {
		pending = changes()
	}
	return pending, func(ctx context.Context, place *safefs.Place) (*value.Map, error) {
		if place.Info != nil && !wanted.replace { // It has appeared since the plan was made.
			return wanted.enforce(ctx, place)
		} else if err := t.install(ctx, place, *wanted); err != nil {
			return nil, err
		}
		return changes(), nil
	}, nil
}

func (t *task) diffWith(ctx context.Context, place *safefs.Place, next *content) (value.Value, error) {
	if t.hidesContent {
		return value.Text(hiddenDiff), nil
	} else if place.Info.Size() > maxCompared {
		return value.Text(largeDiff), nil
	}
	before, err := head(ctx, place.Open, maxCompared)
	if err != nil {
		return nil, err
	}
	after, err := head(ctx, next.open, maxCompared)
	return value.TextOrBytes(t.diff(before, after)), err
}

// install takes a copy of wanted, so that a template that it has to render again is not kept afterwards.
func (t *task) install(ctx context.Context, place *safefs.Place, wanted wantedFile) error {
	if wanted.content == nil {
		if err := wanted.prepare(ctx, &wanted); err != nil {
			return err
		}
	}
	from, err := wanted.content.open(ctx)
	if err != nil {
		return err
	}
	defer from.Close()
	if err := t.check(ctx, &wanted); err != nil {
		return err
	}
	if err := place.MakeParents(wanted.parents(wanted.dirMode)); err != nil {
		return err
	}
	if err := t.backUp(ctx, place, wanted.backup); err != nil {
		return err
	}
	return place.Install(ctx, safefs.Content{From: from, Rights: wanted.Rights, Renewable: wanted.replace})
}
