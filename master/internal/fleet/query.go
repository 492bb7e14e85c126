package fleet

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/store"
	"brine/proto"
	"brine/transport"
)

// Status describes an accepted minion or syndic.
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
		status := Status{
			Minion: m.known, Connected: f.connected(m), SignIns: f.Sessions.SignIns(m.key.ID), Conflict: m.conflict,
		}
		status.Via, status.Site, status.Rival = m.key.Via, m.key.Site, m.key.Rival
		if m.greeted {
			status.LastSeen = m.link.LastHeard()
		} else if status.Connected {
			// It is connected to a syndic or another master, which would have said so if it had missed its heartbeats.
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

// Standing reports whether a minion's key is accepted, and whether the minion is expected to connect soon, so that a
// job should wait for it. That is so if it has just left, been accepted or signed in, or the master has just started.
func (f *Fleet) Standing(id jobs.MinionID) (accepted, returning bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	m := f.members[id]
	if m == nil || !m.isTarget() {
		return false, false
	}
	return true, m.link != nil || m.relay != nil || time.Since(m.expected) < jobs.ReturnWindow || f.recovering()
}

func (f *Fleet) probeHere(ctx context.Context, minions []jobs.MinionID, timeout time.Duration) []bool {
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
			answered := link.Probe(ctx, timeout)
			for _, i := range indexes {
				alive[i] = answered
			}
		})
	}
	probes.Wait()
	return alive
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

// PinnedTo returns the minions that trust one of the master's keys, sorted. Rejected ones are left out.
func (f *Fleet) PinnedTo(finger proto.Fingerprint) (ids []jobs.MinionID) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for id, m := range f.members {
		if m.key.State != store.Rejected && cmp.Or(m.known.MasterKey, m.key.Claim.MasterKey) == finger {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}
