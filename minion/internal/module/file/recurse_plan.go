package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"brine/internal/platform/rawpath"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/system/safefs"
)

// maxFailures bounds the failures that file.recurse goes on after, both while it plans and while it applies.
const maxFailures = 20

// recursePlan is the steps that make a directory like a folder of the file server.
type recursePlan struct {
	*task
	*sourceTree
	args                  *recurseArgs
	dirRights, fileRights rights
	top                   *safefs.Place

	pending *report
	steps   []recurseStep
	// fates has the directories that the plan does not find in place.
	fates map[string]directoryFate
	// replaced is as in cleaning. throughLinks are the real paths of new entries
	// that a link leads to: clean must not remove the directories above them.
	replaced     map[string]string
	throughLinks []string
	// unwanted is what clean removes.
	unwanted []string
}

type recurseStep struct {
	name  string
	apply step
}

// directoryFate says how to plan the content of a directory.
type directoryFate int

const (
	// dirExists means that the content is compared with the disk.
	dirExists directoryFate = iota
	// dirCreated means that all the content is new.
	dirCreated
	// dirReplaces is dirCreated where something is in the way. A test run reports only that, and not the content.
	dirReplaces
	// dirFailed means that the content is skipped.
	dirFailed
)

func planRecurse(ctx context.Context, t *task, args *recurseArgs) (_ state.Plan, err error) {
	t.path = rawpath.TrimSeparators(t.path)
	owner, ownerErr := t.owner(ctx, args.ownerArgs)
	dirMode, dirErr := modeBits("dir_mode", args.DirMode)
	fileMode, fileErr := modeBits("file_mode", args.FileMode)
	if err := cmp.Or(ownerErr, dirErr, fileErr); err != nil {
		return state.Plan{}, err
	}
	r := &recursePlan{
		task: t, args: args, dirRights: owner.withMode(dirMode), fileRights: owner.withMode(fileMode),
		pending: newReport(), fates: map[string]directoryFate{}, replaced: map[string]string{},
	}
	if r.sourceTree, err = t.listSource(ctx, args); err != nil {
		return state.Plan{}, err
	}
	names := r.names()
	managed := r.remember(names)
	if r.top, err = t.locate(t.path, true); err != nil {
		return state.Plan{}, err
	} else if r.top.Info != nil && !r.top.IsDirectory() {
		return state.Plan{}, fmt.Errorf("%s exists and is not a directory: remove it with file.absent", t.path)
	}
	pending, apply := r.planDirectory(r.top, ".")
	r.add(".", pending, apply)
	failure := r.planEntries(ctx, names)
	if failure == nil && args.Clean && r.top.Info != nil {
		// throughLinks come first, as the cleaner does not go up from a path that it has met as a link's target.
		rules := cleaning{excluded: args.excluded, managed: slices.Concat(r.throughLinks, managed), replaced: r.replaced}
		if r.unwanted, failure = t.planClean(ctx, r.top, rules); failure != nil {
			r.unwanted = nil
		}
		r.listRemoved(r.pending, r.unwanted)
	}
	plan := t.correct("Directory")
	if len(r.steps)+len(r.unwanted) > 0 {
		plan = t.update("Directory", r.pending.changes, r.apply)
	}
	plan.Failure = failure
	return plan, nil
}

// remember returns the full paths of the entries, and notes them for a later state's clean.
func (r *recursePlan) remember(names []string) []string {
	managed := make([]string, len(names))
	for at, name := range names {
		managed[at] = under(r.path, name)
	}
	if r.trees == nil {
		r.trees = map[string][]string{}
	}
	r.trees[r.path] = append(r.trees[r.path], managed...)
	return managed
}

func (r *recursePlan) listRemoved(all *report, names []string) {
	if len(names) > 0 {
		all.changes.Set("removed", pathList(r.path, names))
		all.leaveOut(len(names) - maxListed)
	}
}

// add adds a step to the plan, unless it is nil.
func (r *recursePlan) add(name string, pending *value.Map, apply step) {
	if apply == nil {
		return
	}
	r.steps = append(r.steps, recurseStep{name, apply})
	if r.fates[path.Dir(name)] != dirReplaces {
		r.pending.add(under(r.path, name), pending)
	}
}

// planEntries goes on after a failure, but not inside a directory that failed.
func (r *recursePlan) planEntries(ctx context.Context, names []string) error {
	var failures []error
	for _, name := range names {
		if err := ctx.Err(); err != nil || len(failures) == maxFailures {
			return errors.Join(append(failures, err)...)
		}
		fate := r.fates[path.Dir(name)]
		if fate != dirFailed {
			pending, apply, err := r.planEntry(ctx, name, fate != dirExists)
			if err != nil {
				fate, failures = dirFailed, append(failures, err)
			} else {
				r.add(name, pending, apply)
			}
		}
		if _, isDir := r.dirs[name]; isDir && fate != dirExists {
			r.fates[name] = fate
		}
	}
	return errors.Join(failures...)
}

// planEntry does not look at the disk for an entry of a new directory.
func (r *recursePlan) planEntry(
	ctx context.Context, name string, inNewDirectory bool,
) (pending *value.Map, apply step, err error) {
	place := &safefs.Place{}
	if !inNewDirectory {
		if place, err = r.find(name); err != nil {
			return nil, nil, err
		}
		defer place.Close()
		if place.Info == nil && place.Path != under(r.top.Path, name) {
			r.throughLinks = append(r.throughLinks, place.Path)
		}
	}
	if r.links[name] != "" {
		return r.planLink(place, name)
	}
	isDir := r.files[name] == nil
	switch inTheWay := place.Info != nil && place.IsDirectory() != isDir; {
	case inTheWay && r.args.Clean && (isDir || r.args.Replace):
		return r.planReplacement(ctx, place, name)
	case inTheWay && isDir:
		return nil, nil, fmt.Errorf("%s exists and is not a directory: "+
			"remove it, or set clean to True", under(r.path, name))
	case isDir:
		pending, apply = r.planDirectory(place, name)
		return pending, apply, nil
	case place.Info == nil && !r.args.Create:
		return nil, nil, nil
	case place.IsLink() && r.args.Replace:
		r.replaced[place.Path] = ""
	}
	return r.planFile(ctx, place, r.wantedFile(name))
}

func (r *recursePlan) wantedFile(name string) *wantedFile {
	wanted := r.args.wantedFile(under(r.path, name))
	wanted.rights = r.fileRights
	wanted.prepare = func(ctx context.Context, wanted *wantedFile) error {
		return r.takeSource(ctx, wanted, r.files[name], r.args.layers(), isKeep(r.args.FileMode))
	}
	return wanted
}

// planReplacement is for a file where a directory is wanted, or the reverse.
func (r *recursePlan) planReplacement(
	ctx context.Context, place *safefs.Place, name string,
) (pending *value.Map, apply step, err error) {
	var create step
	if r.files[name] == nil {
		_, create = r.planDirectory(&safefs.Place{}, name)
		r.fates[name] = dirReplaces
	} else if _, create, err = r.planFile(ctx, &safefs.Place{}, r.wantedFile(name)); err != nil {
		return nil, nil, err
	}
	r.replaced[place.Path] = ""
	apply = func(ctx context.Context, place *safefs.Place) (*value.Map, error) {
		if err := place.Remove(ctx); err != nil {
			return nil, err
		}
		return create(ctx, place)
	}
	return change("diff", "Replace what is in the way"), apply, nil
}

// planDirectory is for a place that is empty or a directory. As in Salt, the changes name the path a second time.
func (r *recursePlan) planDirectory(place *safefs.Place, name string) (pending *value.Map, apply step) {
	nested := func(changes *value.Map) *value.Map {
		own := newReport()
		own.add(under(r.path, name), changes)
		return own.changes
	}
	if place.Info == nil {
		r.fates[name] = dirCreated
		return nested(change("directory", "new")), func(_ context.Context, place *safefs.Place) (*value.Map, error) {
			if place.IsDirectory() { // An earlier step has made it, through a link.
				return nil, nil
			}
			return nested(change("directory", "new")), createDirectory(place, r.dirRights)
		}
	}
	if pending = r.dirRights.lackedBy(place); pending == nil || !r.dirs[name] {
		return nil, nil
	}
	return nested(pending), func(ctx context.Context, place *safefs.Place) (*value.Map, error) {
		changes, err := r.dirRights.enforce(ctx, place)
		all := report{changes: nested(changes)}
		all.merge(changes)
		return all.changes, err
	}
}

func (r *recursePlan) planLink(place *safefs.Place, name string) (pending *value.Map, apply step, err error) {
	target, shown := r.links[name], under(r.path, name)
	if place.IsLink() {
		if current, err := place.Target(); err != nil || current == target {
			pending, apply = planRights(place, r.dirRights)
			return pending, apply, err
		}
	} else if place.Info != nil && !r.args.ForceSymlinks {
		return nil, nil, fmt.Errorf("%s exists and is not a link: remove it, or set force_symlinks to True", shown)
	}
	if place.Path != "" {
		r.replaced[place.Path] = target
	}
	wasDirectory := place.IsDirectory()
	return change("new", shown), func(ctx context.Context, place *safefs.Place) (*value.Map, error) {
		if wasDirectory {
			if err := place.Remove(ctx); err != nil {
				return nil, err
			}
		}
		return change("new", shown), place.Link(target, r.dirRights.Owner)
	}, nil
}
