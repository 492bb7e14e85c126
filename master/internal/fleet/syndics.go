package fleet

import (
	"errors"
	"reflect"
	"slices"
	"time"

	"brine/internal/glob"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/store"
	"brine/proto"
	"brine/transport"
)

// ErrNoSyndics refuses a syndic.
var ErrNoSyndics = errors.New("this master takes no syndics: set order_masters: true in its configuration")

var errAllowChanged = errors.New("order_masters or syndic_allow has changed")

// Adoption is the answer to a syndic that offers a minion.
type Adoption int

// The answers.
const (
	Adopted Adoption = iota
	// NotAllowed means that syndic_allow does not give the id to that syndic.
	NotAllowed
	// Clashes means that a key, or another syndic, has the id.
	Clashes
)

// MarkSyndic records that link's key is a syndic's. It is no target from now on.
func (f *Fleet) MarkSyndic(link *transport.MinionLink) error {
	return f.commitFor(link, func(syndic *member) *store.Batch {
		if syndic.key.Site != nil {
			return nil
		}
		return withSite(syndic.key, store.Site{})
	})
}

// SetSite records which of a syndic's minions are left out.
func (f *Fleet) SetSite(link *transport.MinionLink, site store.Site) error {
	return f.commitFor(link, func(syndic *member) *store.Batch {
		if reflect.DeepEqual(syndic.key.Site, &site) {
			return nil
		}
		return withSite(syndic.key, site)
	})
}

func withSite(key store.Key, site store.Site) *store.Batch {
	key.Site = &site
	return &store.Batch{Keys: []store.Key{key}}
}

// IsSyndic reports whether an id's key is a syndic's.
func (f *Fleet) IsSyndic(id jobs.MinionID) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	m := f.members[id]
	return m != nil && m.key.Site != nil
}

// SyndicOf returns the syndic that may speak for a minion, or "".
func (f *Fleet) SyndicOf(id jobs.MinionID) jobs.MinionID {
	f.mu.Lock()
	defer f.mu.Unlock()
	if m := f.members[id]; m != nil && f.allows(m.key.Via, id) {
		return m.key.Via
	}
	return ""
}

// Adopt makes members of the minions that link's syndic may have, and answers for each.
func (f *Fleet) Adopt(link *transport.MinionLink, offered []proto.SiteMinion) (answers []Adoption, err error) {
	answers = make([]Adoption, len(offered))
	return answers, f.commitFor(link, func(syndic *member) *store.Batch {
		var keys []store.Key
		for i, news := range offered {
			id, m := news.ID, f.members[news.ID]
			if answers[i] = f.adoption(syndic.key.ID, id); answers[i] != Adopted || m != nil && m.key.Via != "" {
				continue
			}
			key := store.Key{ID: id, State: store.Accepted, Via: syndic.key.ID, ViaKey: news.Key, Claim: store.Claim{Since: time.Now()}}
			if m != nil {
				key.Rival = new(m.key.Claim)
			}
			keys = append(keys, key)
		}
		if len(keys) == 0 {
			return nil
		}
		return &store.Batch{Keys: keys}
	})
}

// Replaced returns the members of a syndic that it now offers with another key.
func (f *Fleet) Replaced(syndic jobs.MinionID, offered []proto.SiteMinion) map[jobs.MinionID]bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	replaced := map[jobs.MinionID]bool{}
	for _, news := range offered {
		if m := f.members[news.ID]; m != nil && m.key.Via == syndic && m.key.ViaKey != news.Key {
			replaced[news.ID] = true
		}
	}
	return replaced
}

// WouldAdopt reports whether a syndic could now have any of the ids.
func (f *Fleet) WouldAdopt(syndic jobs.MinionID, ids []jobs.MinionID) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.ContainsFunc(ids, func(id jobs.MinionID) bool { return f.adoption(syndic, id) == Adopted })
}

// adoption holds mu. A pending key, which anyone could have put there, holds no id against a syndic.
func (f *Fleet) adoption(syndic, id jobs.MinionID) Adoption {
	switch m := f.members[id]; {
	case !f.allows(syndic, id):
		return NotAllowed
	case m != nil && m.key.Via != syndic && m.key.State != store.Pending:
		return Clashes
	default:
		return Adopted
	}
}

func (f *Fleet) allows(syndic, id jobs.MinionID) bool {
	return f.policy.OrderMasters && slices.ContainsFunc(f.policy.Allow[syndic], func(pattern string) bool { return glob.Match(pattern, string(id)) })
}

// Disown deletes those minions of link's syndic that it does not keep, and returns them.
func (f *Fleet) Disown(link *transport.MinionLink, keep func(jobs.MinionID) bool) (gone []jobs.MinionID, err error) {
	err = f.commitFor(link, func(syndic *member) *store.Batch {
		gone = f.siteMinions(func(key *store.Key) bool { return key.Via == syndic.key.ID && !keep(key.ID) })
		return deletion(gone)
	})
	return gone, err
}

// DisownForbidden deletes the minions that the policy no longer gives to their syndics, and returns them.
func (f *Fleet) DisownForbidden() (gone []jobs.MinionID, err error) {
	err = f.commitAlone(func() (*store.Batch, error) {
		gone = f.siteMinions(func(key *store.Key) bool { return !f.allows(key.Via, key.ID) })
		return deletion(gone), nil
	})
	return gone, err
}

func deletion(ids []jobs.MinionID) *store.Batch {
	if len(ids) == 0 {
		return nil
	}
	return &store.Batch{DeleteKeys: ids}
}

// siteMinions holds mu.
func (f *Fleet) siteMinions(wanted func(*store.Key) bool) (ids []jobs.MinionID) {
	for id, m := range f.members {
		if m.key.Via != "" && wanted(&m.key) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// commitFor is commitAlone for a syndic, as long as link is its link.
func (f *Fleet) commitFor(link *transport.MinionLink, plan func(syndic *member) *store.Batch) error {
	return f.commitAlone(func() (*store.Batch, error) {
		switch syndic := f.members[link.Session().Minion]; {
		case !f.policy.OrderMasters:
			return nil, ErrNoSyndics
		case syndic == nil || syndic.link != link:
			return nil, errReplaced
		default:
			return plan(syndic), nil
		}
	})
}

// commitAlone keeps sign-ins waiting only if there is something to store, and so may call plan twice.
func (f *Fleet) commitAlone(plan func() (*store.Batch, error)) error {
	f.mu.Lock()
	batch, err := plan()
	f.mu.Unlock()
	if batch == nil {
		return err
	}
	f.deciding.Lock()
	defer f.deciding.Unlock()
	return f.commit(&change{plan: plan})
}

// reviewSyndics holds mu. A syndic whose rights change attaches again, and offers its minions anew.
func (f *Fleet) reviewSyndics(next Policy) {
	for id, m := range f.members {
		if m.key.Site != nil && m.link != nil && (!next.OrderMasters || !slices.Equal(next.Allow[id], f.policy.Allow[id])) {
			m.link.Close(errAllowChanged)
		}
	}
}

// AnnounceClash tells of a second claim to an id: by a syndic, or with "" by a minion of this master's own.
func (f *Fleet) AnnounceClash(id, claimant jobs.MinionID) {
	holder := f.SyndicOf(id)
	f.Log.Warn().Str("minion", string(id)).Str("held_via", string(holder)).Str("refused_via", string(claimant)).
		Msg("two hosts have this id, and the first keeps it; give the other its own")
	f.Events.Publish("salt/minion/"+string(id)+"/clash", len(id), func() *value.Map {
		return value.NewMap().Set("id", value.Text(id)).Set("held_via", value.Text(holder)).Set("refused_via", value.Text(claimant))
	})
}
