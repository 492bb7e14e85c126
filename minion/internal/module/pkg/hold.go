package pkg

import (
	"context"
	"errors"
	"slices"
	"strings"

	"brine/minion/internal/system/packages"
)

// whichHeld returns the keys of those of the packages that are held, or of those that are not.
func (r *request) whichHeld(ctx context.Context, names []string, wanted bool) ([]string, error) {
	held, err := r.session.Held(ctx, r.options)
	var keys []string
	for _, name := range names {
		if key := r.session.Key(name); slices.Contains(held, key) == wanted && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys, err
}

// withoutHolds lifts holds for the length of a change, if the state has a say over them.
func (r *request) withoutHolds(ctx context.Context, names []string, change func() error) error {
	if !r.call.Has("hold") && !r.call.Bool("update_holds") {
		return change()
	}
	held, err := r.whichHeld(ctx, names, true)
	if err != nil {
		return r.tolerate(err, change)
	}
	if err := r.session.SetHeld(ctx, held, false, r.options); err != nil {
		return err
	}
	err = change()
	return errors.Join(err, r.session.SetHeld(context.WithoutCancel(ctx), held, true, r.options))
}

// tolerate goes on where there can be no holds, unless the state wants one.
func (r *request) tolerate(err error, next func() error) error {
	if errors.Is(err, packages.ErrNoHolds) && !r.call.Bool("hold") {
		return next()
	}
	return err
}

func (r *request) keepHolds(ctx context.Context, names []string) error {
	if !r.call.Has("hold") {
		return nil
	}
	hold := r.call.Bool("hold")
	wrong, err := r.whichHeld(ctx, names, !hold)
	if err != nil {
		return r.tolerate(err, func() error { return nil })
	}
	if !r.call.Test {
		if err := r.session.SetHeld(ctx, wrong, hold, r.options); err != nil {
			return err
		}
	}
	change, done := packages.Change{New: "hold"}, "held"
	if r.session.Program() == "apt-get" {
		change.Old = "install"
	}
	if !hold {
		change, done = packages.Change{Old: change.New, New: change.Old}, "released"
	}
	// As in Salt, this follows a change of version on a line of its own.
	for _, key := range wrong {
		earlier := r.changes[key]
		r.changes[key] = packages.Change{Old: strings.Trim(earlier.Old+"\n"+change.Old, "\n"), New: strings.Trim(earlier.New+"\n"+change.New, "\n")}
	}
	r.sayDone(done, wrong)
	return nil
}
