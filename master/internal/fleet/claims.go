package fleet

import (
	"bytes"
	"time"

	"brine/jobs"
	"brine/master/internal/approval"
)

// firstGrains has a minion's first grains until the store has them as approved.
type firstGrains struct {
	packed []byte
	since  time.Time
	// kept is set once the store is known to have approved grains for the minion.
	kept bool
}

// Claims returns what a minion has said of itself. It reports false unless its pillar is this master's to render.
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

// lacksApproval reports whether saving the minion's grains could make them pass for its first.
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
