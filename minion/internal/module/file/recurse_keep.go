package file

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"brine/internal/value"
	"brine/minion/internal/system/safefs"
)

// maxFailures bounds the failures that file.recurse goes on after.
const maxFailures = 20

func under(dir, relative string) string {
	if relative == "." {
		return dir
	}
	return safefs.Join(dir, filepath.FromSlash(relative))
}

func (r *tree) keep(ctx context.Context) error {
	// Sorted, each directory comes before its content.
	names := slices.AppendSeq(slices.AppendSeq(slices.Collect(maps.Keys(r.dirs)), maps.Keys(r.files)), maps.Keys(r.links))
	names = slices.DeleteFunc(names, func(name string) bool { return name == "." })
	slices.Sort(names)
	managed := make([]string, len(names))
	for at, name := range names {
		managed[at] = under(r.path, name)
	}
	if r.trees == nil {
		r.trees = map[string][]string{}
	}
	r.trees[r.path] = append(r.trees[r.path], managed...)

	top, err := r.batch.Locate(r.path, true)
	if err != nil {
		return err
	}
	defer top.Close()
	r.top = top.Path
	if top.Info != nil && !top.IsDirectory() {
		return fmt.Errorf("%s exists and is not a directory: remove it with file.absent", r.path)
	} else if err := r.keepDirectory(top, "."); err != nil {
		return err
	}
	if err := r.keepAll(ctx, names); err != nil || !r.Bool("clean") || top.Info == nil {
		return err
	}
	removed, err := r.clean(ctx, top, managed)
	if len(removed) > 0 {
		r.changes.Set("removed", pathList(removed))
		r.leaveOut(len(removed) - maxListed)
	}
	return err
}

// keepAll goes on after a failure, but not inside a directory that failed.
func (r *tree) keepAll(ctx context.Context, names []string) error {
	var failures []error
	unreachable := map[string]bool{}
	for _, name := range names {
		if err := ctx.Err(); err != nil || len(failures) == maxFailures {
			return errors.Join(append(failures, err)...)
		}
		if unreachable[name] = unreachable[path.Dir(name)]; unreachable[name] {
			continue
		}
		reachable, err := r.keepEntry(ctx, name)
		if unreachable[name] = !reachable; err != nil {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

// keepEntry also reports whether the content of a directory can now be looked at.
func (r *tree) keepEntry(ctx context.Context, name string) (reachable bool, err error) {
	if r.links[name] != "" {
		return false, r.keepLink(ctx, name)
	}
	found, shown := r.files[name], under(r.path, name)
	place, err := r.locate(name)
	if err != nil {
		return false, err
	}
	defer place.Close()
	if found != nil && place.Info == nil && !r.Bool("create") {
		return true, nil
	}
	if inTheWay := place.Info != nil && place.IsDirectory() != (found == nil); inTheWay && r.Bool("clean") && (found == nil || r.each.replace) {
		if r.Test {
			r.add(shown, change("diff", "Replace what is in the way"))
			return false, nil
		} else if err := place.Remove(ctx); err != nil {
			return false, err
		}
	} else if inTheWay && found == nil {
		return false, fmt.Errorf("%s exists and is not a directory: remove it, or set clean to True", shown)
	}
	if found == nil {
		err = r.keepDirectory(place, name)
		return err == nil, err
	}
	wanted := r.each
	wanted.prepare = func(wanted *wantedFile) error { return r.takeSource(ctx, wanted, shown, found, r.keepMode) }
	changes, err := r.keepFile(ctx, place, shown, wanted)
	if err == nil {
		r.add(shown, changes)
	}
	return true, err
}

// locate follows a link only if it stays in the tree. Otherwise it gives the link, if that may be replaced.
func (r *tree) locate(name string) (*safefs.Place, error) {
	place, err := r.batch.Locate(under(r.top, name), false)
	if err != nil {
		return nil, err
	}
	if !isWithin(place.Path, r.top) {
		place.Close()
		return nil, r.leadsOut(name)
	} else if !place.IsLink() || r.files[name] != nil && !r.Bool("follow_symlinks") {
		return place, nil
	}
	if end, err := r.batch.Locate(place.Path, true); err == nil {
		if isWithin(end.Path, r.top) {
			place.Close()
			return end, nil
		}
		end.Close()
	}
	if r.Bool("clean") || r.files[name] != nil && !r.each.replace {
		return place, nil
	}
	place.Close()
	return nil, r.leadsOut(name)
}

func (r *tree) leadsOut(name string) error {
	return fmt.Errorf("refusing to follow %s, which leads out of %s: remove the link, add it to exclude_pat, or set clean to True", under(r.path, name), r.path)
}

func (r *tree) keepDirectory(place *safefs.Place, name string) error {
	shown, own := under(r.path, name), report{changes: value.NewMap()}
	if place.Info == nil {
		if !r.Test {
			if err := place.MakeParents(r.dirRights.Rights); err != nil {
				return err
			} else if err := place.MakeDirectory(r.dirRights.Rights); err != nil {
				return err
			}
		}
		own.add(shown, change("directory", "new"))
	} else if r.dirs[name] {
		if err := r.enforceListed(place, shown, &r.dirRights, &own); err != nil {
			return err
		}
	}
	r.add(shown, own.changes)
	return nil
}
