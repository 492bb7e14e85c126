package fleet

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"brine/internal/target"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/store"
	"brine/transport"
)

// Status is how an accepted minion stands.
type Status struct {
	store.Minion
	Connected bool
	// SignIns counts since the master started.
	SignIns  int
	Conflict *Conflict
	// Via, Site and Rival are those of store.Key.
	Via   jobs.MinionID
	Site  *store.Site
	Rival *store.Claim
}

// Statuses describes every accepted minion and syndic, by id.
func (f *Fleet) Statuses() []Status {
	f.mu.Lock()
	defer f.mu.Unlock()
	statuses := make([]Status, 0, len(f.members))
	for _, m := range f.acceptedMembers() {
		status := Status{Minion: m.known, Connected: f.connected(m), SignIns: f.Sessions.SignIns(m.key.ID), Conflict: m.conflict}
		status.Via, status.Site, status.Rival = m.key.Via, m.key.Site, m.key.Rival
		if m.greeted {
			status.LastSeen = m.link.LastHeard()
		} else if status.Connected {
			// Its master would have ended the lease, had it missed its heartbeats.
			status.LastSeen = time.Now()
		}
		statuses = append(statuses, status)
	}
	return statuses
}

// Size returns how many minions have a key, in any state.
func (f *Fleet) Size() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.members)
}

func (f *Fleet) connected(m *member) bool { return m.isHere() || f.elsewhere[m.key.ID] != nil }

func (f *Fleet) acceptedMembers() []*member {
	if f.accepted == nil {
		for _, m := range f.members {
			if m.key.State == store.Accepted {
				f.accepted = append(f.accepted, m)
			}
		}
		slices.SortFunc(f.accepted, func(a, b *member) int { return cmp.Compare(a.key.ID, b.key.ID) })
	}
	return f.accepted
}

// Standing reports whether a minion's key is accepted, and whether a job should
// wait for it although it is not ready: it has just left, been accepted or
// begun to connect, or the master has just started.
func (f *Fleet) Standing(id jobs.MinionID) (accepted, returning bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	m := f.members[id]
	if m == nil || !m.isTarget() {
		return false, false
	}
	return true, m.link != nil || m.relay != nil || time.Since(m.expected) < jobs.ReturnWindow || f.recovering()
}

func (f *Fleet) probeHere(minions []jobs.MinionID, timeout time.Duration) []bool {
	alive := make([]bool, len(minions))
	var probes sync.WaitGroup
	// A syndic answers for the minions that are connected to it.
	places := map[*transport.MinionLink][]int{}
	f.mu.Lock()
	for i, id := range minions {
		if m := f.members[id]; m != nil && m.isHere() {
			link := cmp.Or(m.relay, m.link)
			places[link] = append(places[link], i)
		}
	}
	f.mu.Unlock()
	for link, indexes := range places {
		probes.Go(func() {
			answered := link.Probe(timeout)
			for _, i := range indexes {
				alive[i] = answered
			}
		})
	}
	probes.Wait()
	return alive
}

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

// Resolve returns the accepted minions that a target selects, sorted, and the
// ids that it names although they have no accepted key. It tries only those that are among.
func (f *Fleet) Resolve(
	ctx context.Context, selector *target.Target, among func(jobs.MinionID) bool,
) (selected []jobs.MinionID, missing []string, err error) {
	var undecided []store.Grains
	for _, candidate := range f.Grains() {
		if !among(candidate.ID) {
			continue
		}
		// Unpacking grains is work that the target's budget does not see.
		if selector.NeedsGrains() && ctx.Err() != nil {
			return nil, nil, context.Cause(ctx)
		}
		matches, settled, err := selector.Settle(asTarget(candidate, selector, nil))
		switch {
		case err != nil:
			return nil, nil, err
		case matches:
			selected = append(selected, candidate.ID)
		case !settled && selector.NeedsPillar():
			if err := f.CheckOwnPillar(candidate.ID); err != nil {
				return nil, nil, fmt.Errorf("%w: leave that site out by id or grain, as in -C 'web* and I@tier:gold', or run this at the site", err)
			}
			undecided = append(undecided, candidate)
		}
	}
	if len(undecided) > 0 {
		more, err := f.selectByPillar(ctx, selector, undecided)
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

func (f *Fleet) selectByPillar(
	ctx context.Context, selector *target.Target, candidates []store.Grains,
) (selected []jobs.MinionID, err error) {
	matches := make([]bool, len(candidates))
	err = f.Pillars.Visit(ctx, candidates, func(at int, pillar *value.Map) (err error) {
		matches[at], err = selector.Match(asTarget(candidates[at], selector, pillar))
		return err
	})
	for at, candidate := range candidates {
		if matches[at] {
			selected = append(selected, candidate.ID)
		}
	}
	return selected, err
}

func asTarget(candidate store.Grains, selector *target.Target, pillar *value.Map) target.Minion {
	minion := target.Minion{ID: string(candidate.ID), Pillar: pillar}
	if selector.NeedsGrains() {
		minion.Grains = UnpackGrains(candidate.Packed)
	}
	return minion
}

// Grains returns every accepted minion, by id, with the grains that it last sent, if any.
func (f *Fleet) Grains() []store.Grains {
	f.mu.Lock()
	defer f.mu.Unlock()
	members := f.acceptedMembers()
	all := make([]store.Grains, 0, len(members))
	for _, m := range members {
		if m.isTarget() {
			all = append(all, store.Grains{ID: m.key.ID, Packed: m.grains})
		}
	}
	return all
}

// UnpackGrains returns nil unless packed holds a map.
func UnpackGrains(packed []byte) *value.Map {
	unpacked, _ := value.Unpack(packed)
	grains, _ := unpacked.(*value.Map)
	return grains
}
