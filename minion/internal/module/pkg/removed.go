package pkg

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"brine/internal/state"
	"brine/minion/internal/module"
	"brine/minion/internal/system/packages"
)

func (open Opener) removed(ctx context.Context, host *module.Host, args *removedArgs) (state.Plan, error) {
	return open.planRemoval(ctx, host, args, false)
}

func (open Opener) purged(ctx context.Context, host *module.Host, args *removedArgs) (state.Plan, error) {
	return open.planRemoval(ctx, host, args, true)
}

func (open Opener) planRemoval(
	ctx context.Context, host *module.Host, args *removedArgs, purge bool,
) (state.Plan, error) {
	session, err := open.Session(ctx, host)
	if err != nil {
		return state.Plan{}, err
	}
	options := session.applicable(host, args.options())
	if len(args.targets) == 0 {
		return state.NoChange(emptyList), nil
	}
	targets, err := session.validTargets(ctx, host, args.targets, purge)
	if err != nil {
		return state.Plan{}, err
	}
	present, err := session.Removable(ctx, targets, purge)
	if err != nil {
		return state.Plan{}, err
	}
	absent := slices.DeleteFunc(namesOf(targets), func(name string) bool {
		return slices.Contains(present, session.Key(name))
	})
	action, label := "removed", "Removed"
	if purge {
		action, label = "purged", "Purged"
	}
	predicted := newSummary()
	predicted.list("Already absent", absent)
	predicted.predict(action, present)
	return predicted.plan(func(ctx context.Context, done *summary) (err error) {
		done.list("Already absent", absent)
		done.list(label, present)
		done.changes, err = session.Remove(ctx, targets, purge, options)
		return err
	}), nil
}

// validTargets drops the names that no package can have, with a warning. Salt reports those as absent, and real trees
// have them. If such a name clearly means an installed package, that is an error, since the package would stay.
func (s *Session) validTargets(
	ctx context.Context, host *module.Host, targets []packages.Target, purge bool,
) (kept []packages.Target, err error) {
	var present []string
	for _, target := range targets {
		invalid := packages.CheckNames(target.Name)
		if invalid == nil {
			kept = append(kept, target)
			continue
		}
		if present == nil {
			if present, err = s.presentNames(ctx, purge); err != nil {
				return nil, err
			}
		}
		// It may be a pattern, several names, a name with its version, or FreeBSD's origin.
		words := strings.FieldsFunc(target.Name, func(char rune) bool { return strings.ContainsRune(" ,/<=>", char) })
		for _, name := range present {
			if slices.ContainsFunc(words, func(word string) bool {
				matches, _ := path.Match(word, name) // A bad pattern matches nothing.
				return matches
			}) {
				return nil, fmt.Errorf("%s would stay, because %w; list each package in pkgs", name, invalid)
			}
		}
		host.Warn("no installed package matches one name: " + invalid.Error())
	}
	return kept, packages.CheckTargets(kept)
}

// presentNames lists the installed packages, and for a purge also those that have left their configuration.
func (s *Session) presentNames(ctx context.Context, purge bool) ([]string, error) {
	installed, err := s.Installed(ctx)
	names := slices.Sorted(maps.Keys(installed))
	if err != nil || !purge {
		return names, err
	}
	removed, err := s.Removed(ctx)
	return append(names, slices.Sorted(maps.Keys(removed))...), err
}
