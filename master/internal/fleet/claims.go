package fleet

import (
	"bytes"
	"time"

	"brine/jobs"
	"brine/master/internal/approval"
)

// firstGrains holds a minion's first grains until they are stored as its approved ones.
type firstGrains struct {
	packed []byte
	since  time.Time
	// kept is set once the store is known to have approved grains for the minion.
	kept bool
}

// Claims returns a minion's grains for package approval. It reports false for a minion that is not accepted, or is
// behind a syndic.
func (f *Fleet) Claims(id jobs.MinionID) (approval.Claims, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	m := f.members[id]
	if m == nil || !m.isTarget() || m.key.Via != "" {
		return approval.Claims{}, false
	}
	return m.claims(), true
}

func (m *member) claims() approval.Claims {
	claims := approval.Claims{ID: m.key.ID, Key: m.key.Claim.Key.Fingerprint(), First: m.storedGrains, Latest: m.grains}
	if len(claims.First) == 0 {
		claims.First, claims.Since = m.first.packed, m.first.since
	}
	return claims
}

// lacksApproval reports whether the minion's first grains must be stored as approved before its current ones are
// saved. Otherwise the current ones would be taken for the first.
func (m *member) lacksApproval() bool {
	return !m.first.kept && m.key.Via == "" && !bytes.Equal(m.grains, m.storedGrains)
}

// keepFirstGrains stores the approved grains of the minions whose grains are about to be saved, unless they have some.
func (f *Fleet) keepFirstGrains() error {
	var members []*member
	var all []approval.Claims
	f.mu.Lock()
	for m := range f.unsaved {
		if m.lacksApproval() {
			members, all = append(members, m), append(all, m.claims())
		}
	}
	f.mu.Unlock()
	if len(all) == 0 {
		return nil
	}
	if err := approval.Keep(f.Store, all); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, m := range members {
		m.first = firstGrains{kept: true}
	}
	return nil
}
