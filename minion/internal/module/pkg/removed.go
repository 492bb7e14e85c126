package pkg

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"brine/minion/internal/system/packages"
)

func removing(purge bool) func(*request, context.Context) error {
	remove, done := (*packages.Manager).Remove, "removed"
	if purge {
		remove, done = (*packages.Manager).Purge, "purged"
	}
	return func(r *request, ctx context.Context) error {
		targets, err := r.versioned()
		if err != nil {
			return err
		}
		if targets, err = r.withoutNonNames(ctx, targets, purge); err != nil {
			return err
		}
		if err := packages.CheckTargets(targets); err != nil {
			return err
		}
		doomed, err := r.session.Removable(ctx, targets, purge, r.options)
		if err != nil {
			return err
		}
		r.say("Already absent", slices.DeleteFunc(namesOf(targets), func(name string) bool { return slices.Contains(doomed, r.session.Key(name)) }))
		if r.call.Test {
			for _, name := range doomed {
				r.changes[name] = packages.Change{New: done}
			}
		} else if len(doomed) > 0 {
			var changes packages.Changes
			changes, err = remove(r.session.Manager, ctx, targets, r.options)
			maps.Copy(r.changes, changes)
		}
		r.sayDone(done, doomed)
		return err
	}
}

// withoutNonNames drops what cannot be a package's name, since Salt finds that absent and trees pass it.
// One that plainly stands for a package that is there is an error: the state would pass and leave that package.
func (r *request) withoutNonNames(ctx context.Context, targets []packages.Target, purge bool) (kept []packages.Target, _ error) {
	var present []string
	for _, target := range targets {
		invalid := packages.CheckTargets([]packages.Target{{Name: target.Name}})
		if invalid == nil {
			kept = append(kept, target)
			continue
		}
		if present == nil {
			var err error
			if present, err = r.presentNames(ctx, purge); err != nil {
				return nil, err
			}
		}
		// A pattern, several names, a name with its version, or FreeBSD's origin.
		words := strings.FieldsFunc(target.Name, func(char rune) bool { return strings.ContainsRune(" ,/<=>", char) })
		for _, name := range present {
			if slices.ContainsFunc(words, func(word string) bool {
				matches, _ := path.Match(word, name) // A bad pattern matches nothing.
				return matches
			}) {
				return nil, fmt.Errorf("%s would stay, because %w; list each package in pkgs", name, invalid)
			}
		}
		r.warnings = append(r.warnings, "no installed package matches one name: "+invalid.Error())
	}
	return kept, nil
}

// presentNames lists the installed packages, and for a purge also those that have left their configuration.
func (r *request) presentNames(ctx context.Context, purge bool) ([]string, error) {
	installed, err := r.session.Installed(ctx)
	names := slices.Sorted(maps.Keys(installed))
	if err != nil || !purge {
		return names, err
	}
	removed, err := r.session.Removed(ctx)
	return append(names, slices.Sorted(maps.Keys(removed))...), err
}
