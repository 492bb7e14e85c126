package file

import (
	"context"
	"errors"
	"fmt"
	"path"

	"brine/internal/value"
	"brine/minion/internal/system/safefs"
)

// apply goes on after a failure, but not inside a directory that failed. After any failure it does not clean.
func (r *recursePlan) apply(ctx context.Context) (*value.Map, error) {
	done, failed := newReport(), map[string]bool{}
	var failures []error
	for _, each := range r.steps {
		if err := ctx.Err(); err != nil || len(failures) == maxFailures {
			return done.changes, errors.Join(append(failures, err)...)
		} else if isBelowAny(each.name, failed) {
			continue
		}
		if changes, err := r.take(ctx, each); err != nil {
			failed[each.name], failures = true, append(failures, err)
		} else {
			done.add(under(r.path, each.name), changes)
		}
	}
	if len(failures) > 0 {
		return done.changes, errors.Join(failures...)
	}
	removed, err := removeEntries(ctx, r.top, r.unwanted)
	r.listRemoved(done, removed)
	return done.changes, err
}

func isBelowAny(name string, dirs map[string]bool) bool {
	for len(dirs) > 0 && name != "." {
		if name = path.Dir(name); dirs[name] {
			return true
		}
	}
	return false
}

// take finds a step's entry again, and applies the step.
func (r *recursePlan) take(ctx context.Context, each recurseStep) (*value.Map, error) {
	if each.name == "." {
		return each.apply(ctx, r.top)
	}
	place, err := r.find(each.name)
	if err != nil {
		return nil, err
	}
	defer place.Close()
	return each.apply(ctx, place)
}

// find returns the place of an entry, which the caller closes. It follows a link
// only if that stays in the tree. Otherwise it gives the link, if that may be replaced.
func (r *recursePlan) find(name string) (*safefs.Place, error) {
	place, err := r.batch.Locate(under(r.top.Path, name), false)
	if err != nil {
		return nil, err
	}
	if !isWithin(place.Path, r.top.Path) {
		place.Close()
		return nil, r.leadsOut(name)
	} else if !place.IsLink() || r.links[name] != "" || r.files[name] != nil && !r.args.FollowSymlinks {
		return place, nil
	}
	if end, err := r.batch.Locate(place.Path, true); err == nil {
		if isWithin(end.Path, r.top.Path) {
			place.Close()
			return end, nil
		}
		end.Close()
	}
	if r.args.Clean || r.files[name] != nil && !r.args.Replace {
		return place, nil
	}
	place.Close()
	return nil, r.leadsOut(name)
}

func (r *recursePlan) leadsOut(name string) error {
	return fmt.Errorf("refusing to follow %s, which leads out of %s: "+
		"remove the link, add it to exclude_pat, or set clean to True", under(r.path, name), r.path)
}
