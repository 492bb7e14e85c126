package fleet

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"brine/internal/target"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/pillars"
	"brine/master/internal/store"
)

// Sample picks count of the minions at random, connected ones first, and sorts them.
func (f *Fleet) Sample(minions []jobs.MinionID, count int) []jobs.MinionID {
	var connected, away []jobs.MinionID
	f.mu.Lock()
	for _, at := range rand.Perm(len(minions)) {
		if m := f.members[minions[at]]; m != nil && f.connected(m) {
			connected = append(connected, minions[at])
		} else {
			away = append(away, minions[at])
		}
	}
	f.mu.Unlock()
	sample := append(connected, away...)[:min(count, len(minions))]
	slices.Sort(sample)
	return sample
}

// Resolve returns the accepted minions that a target selects, sorted, and the ids that the target names but that have
// no accepted key. It considers only the minions for which among is true. renderer is used for targets by pillar.
func (f *Fleet) Resolve(
	ctx context.Context, renderer *pillars.Service, selector *target.Target, among func(jobs.MinionID) bool,
) (selected []jobs.MinionID, missing []string, err error) {
	var undecided []store.Grains
	for _, candidate := range f.Grains() {
		if !among(candidate.ID) {
			continue
		}
		// The target's time budget does not count the unpacking of grains, so check for the end here.
		if selector.NeedsGrains() && ctx.Err() != nil {
			return nil, nil, context.Cause(ctx)
		}
		matches, settled, err := selector.Settle(AsTarget(candidate, selector, nil))
		switch {
		case err != nil:
			return nil, nil, err
		case matches:
			selected = append(selected, candidate.ID)
		case !settled && selector.NeedsPillar():
			if err := f.CheckOwnPillar(candidate.ID); err != nil {
				return nil, nil, fmt.Errorf("%w: leave that site out by id or grain, "+
					"as in -C 'web* and I@tier:gold', or run this at the site", err)
			}
			undecided = append(undecided, candidate)
		}
	}
	if len(undecided) > 0 {
		more, err := selectByPillar(ctx, renderer, selector, undecided)
		if err != nil {
			return nil, nil, err
		}
		selected = append(selected, more...)
		slices.Sort(selected)
	}
	for _, name := range selector.Named() {
		if accepted, _ := f.Standing(jobs.MinionID(name)); !accepted {
			missing = append(missing, name)
		}
	}
	slices.Sort(missing)
	return selected, slices.Compact(missing), nil
}

func selectByPillar(
	ctx context.Context, renderer *pillars.Service, selector *target.Target, candidates []store.Grains,
) (selected []jobs.MinionID, err error) {
	matches := make([]bool, len(candidates))
	err = renderer.Visit(ctx, candidates, func(at int, pillar *value.Map) (err error) {
		matches[at], err = selector.Match(AsTarget(candidates[at], selector, pillar))
		return err
	})
	for at, candidate := range candidates {
		if matches[at] {
			selected = append(selected, candidate.ID)
		}
	}
	return selected, err
}

// AsTarget returns a minion in the form that selector matches. It unpacks the grains only if selector needs them.
// pillar may be nil.
func AsTarget(candidate store.Grains, selector *target.Target, pillar *value.Map) target.Minion {
	minion := target.Minion{ID: string(candidate.ID), Pillar: pillar}
	if selector.NeedsGrains() {
		minion.Grains = UnpackGrains(candidate.Packed)
	}
	return minion
}
