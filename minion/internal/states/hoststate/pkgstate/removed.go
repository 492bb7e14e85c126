package pkgstate

import (
	"context"
	"maps"
	"slices"

	"brine/minion/internal/modules/pkg"
)

func removing(purge bool) func(*request, context.Context) error {
	remove, done := (*pkg.Manager).Remove, "removed"
	if purge {
		remove, done = (*pkg.Manager).Purge, "purged"
	}
	return func(r *request, ctx context.Context) error {
		targets, err := r.versioned()
		if err != nil {
			return err
		}
		// Salt finds such a name absent, and trees pass that.
		targets = slices.DeleteFunc(targets, func(target pkg.Target) bool {
			err := pkg.CheckTargets([]pkg.Target{{Name: target.Name}})
			if err != nil {
				r.warnings = append(r.warnings, "nothing was removed for one name: "+err.Error())
			}
			return err != nil
		})
		if err := pkg.CheckTargets(targets); err != nil {
			return err
		}
		doomed, err := r.session.Removable(ctx, targets, purge, r.options)
		if err != nil {
			return err
		}
		r.say("Already absent", slices.DeleteFunc(namesOf(targets), func(name string) bool { return slices.Contains(doomed, r.session.Key(name)) }))
		if r.call.Test {
			for _, name := range doomed {
				r.changes[name] = pkg.Change{New: done}
			}
		} else if len(doomed) > 0 {
			var changes pkg.Changes
			changes, err = remove(r.session.Manager, ctx, targets, r.options)
			maps.Copy(r.changes, changes)
		}
		r.sayDone(done, doomed)
		return err
	}
}
