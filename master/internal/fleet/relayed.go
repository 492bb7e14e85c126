package fleet

import (
	"fmt"
	"time"

	"brine/jobs"
	"brine/master/internal/store"
	"brine/proto"
	"brine/transport"
)

// Relayed records what link's syndic says of one of its minions.
func (f *Fleet) Relayed(link *transport.MinionLink, news *proto.SiteMinion) {
	f.mu.Lock()
	syndic, m := f.members[link.Session().Minion], f.members[news.ID]
	current := syndic != nil && syndic.link == link && m != nil && m.key.Via == syndic.key.ID
	if current {
		m.known.Version, m.known.Address = news.Version, news.Address
		switch {
		case news.Connected:
			m.relay, m.known.LastSeen = link, time.Now()
		case m.relay != nil:
			m.relay, m.expected, m.known.LastSeen = nil, time.Now(), time.Now()
		case news.LastSeen != 0:
			m.known.LastSeen = time.Unix(0, news.LastSeen)
		}
		m.setGrains(news.Grains)
		f.markUnsaved(m)
	}
	f.mu.Unlock()
	if current && news.Started {
		f.announceStart(news.ID)
	}
}

// Unrelayed records that a syndic's link no longer leads to a minion.
func (f *Fleet) Unrelayed(link *transport.MinionLink, id jobs.MinionID, heard time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if m := f.members[id]; m != nil && m.relay == link {
		m.relay, m.expected, m.known.LastSeen = nil, time.Now(), heard
		f.markUnsaved(m)
	}
}

// CheckOwnPillar returns an error for a minion behind a syndic, whose pillar this master cannot render.
func (f *Fleet) CheckOwnPillar(id jobs.MinionID) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if m := f.members[id]; m != nil && m.key.Via != "" {
		return fmt.Errorf("%s has its pillar from the syndic %s, and this master cannot see it", id, m.key.Via)
	}
	return nil
}

// Describe returns a minion's entry for the list that a syndic sends to its upper master.
func (f *Fleet) Describe(id jobs.MinionID) proto.SiteMinion {
	f.mu.Lock()
	defer f.mu.Unlock()
	m := f.members[id]
	if m == nil || !m.isTarget() {
		return proto.SiteMinion{ID: id, Gone: true}
	}
	news := proto.SiteMinion{
		ID: id, Key: m.key.Claim.Key.Fingerprint(), Connected: m.greeted, Version: m.known.Version,
		Address: m.known.Address, Grains: m.grains,
	}
	if !m.known.LastSeen.IsZero() {
		news.LastSeen = m.known.LastSeen.UnixNano()
	}
	return news
}

func (m *member) isTarget() bool { return m.key.State == store.Accepted && m.key.Site == nil }

// isHere reports whether the minion is connected to this master, directly or through a syndic.
func (m *member) isHere() bool { return m.greeted || m.relay != nil }
