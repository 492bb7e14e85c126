package pkg

import (
	"context"
	"errors"
	"slices"
	"strings"

	"brine/minion/internal/system/packages"
)

// holds is what a state with the argument hold has found. Without that argument it is empty.
type holds struct {
	// held are the keys of all packages that the host holds.
	held []string
	// wrong are the keys of the targets that must be held or released.
	wrong []string
}

func (in *installer) readHolds(ctx context.Context, targets []packages.Target) (holds, error) {
	if !in.args.Hold.Given {
		return holds{}, nil
	}
	held, err := in.held(ctx)
	if err != nil {
		return holds{}, err
	}
	return holds{held: held, wrong: in.filterHeld(namesOf(targets), held, !in.args.Hold.Value)}, nil
}

// held lists the held packages. A host that cannot hold any is an error only for a state that wants a hold.
func (in *installer) held(ctx context.Context) ([]string, error) {
	held, err := in.session.Held(ctx, in.options)
	if errors.Is(err, packages.ErrNoHolds) && !in.args.Hold.Value {
		return nil, nil
	}
	return held, err
}

// filterHeld returns the keys of the named packages that are in held or, if isHeld is false, that are not.
func (in *installer) filterHeld(names, held []string, isHeld bool) (keys []string) {
	for _, name := range names {
		if key := in.session.Key(name); slices.Contains(held, key) == isHeld && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// withoutHolds releases the named packages while change runs, if the state has hold or update_holds.
func (in *installer) withoutHolds(ctx context.Context, names []string, found holds, change func() error) (err error) {
	if !in.args.Hold.Given && in.args.UpdateHolds {
		if found.held, err = in.held(ctx); err != nil {
			return err
		}
	}
	released := in.filterHeld(names, found.held, true)
	if err := in.session.SetHeld(ctx, released, false, in.options); err != nil {
		return err
	}
	err = change()
	return errors.Join(err, in.session.SetHeld(context.WithoutCancel(ctx), released, true, in.options))
}

func (in *installer) setHolds(ctx context.Context, found holds, done *summary) error {
	if err := in.session.SetHeld(ctx, found.wrong, in.args.Hold.Value, in.options); err != nil {
		return err
	}
	in.noteHolds(done, found, "Held", "Released")
	return nil
}

// noteHolds adds the changes of holds to a summary, under the label that fits.
func (in *installer) noteHolds(s *summary, found holds, heldLabel, releasedLabel string) {
	change, label := packages.Change{New: "hold"}, heldLabel
	if in.session.Program() == "apt-get" {
		change.Old = "install"
	}
	if !in.args.Hold.Value {
		change, label = packages.Change{Old: change.New, New: change.Old}, releasedLabel
	}
	// As in Salt, this follows a change of version on a line of its own.
	for _, key := range found.wrong {
		earlier := s.changes[key]
		s.changes[key] = packages.Change{
			Old: strings.Trim(earlier.Old+"\n"+change.Old, "\n"),
			New: strings.Trim(earlier.New+"\n"+change.New, "\n"),
		}
	}
	s.list(label, found.wrong)
}
