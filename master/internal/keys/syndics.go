package keys

import (
	"errors"
	"reflect"
	"slices"
	"time"

	"brine/internal/glob"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/fleet"
	"brine/master/internal/store"
	"brine/proto"
	"brine/transport"
)

// ErrNoSyndics refuses a syndic.
var ErrNoSyndics = errors.New("this master takes no syndics: set order_masters: true in its configuration")

var errAllowChanged = errors.New("order_masters or syndic_allow has changed")

// Adoption says whether a syndic may speak for a minion that it lists.
type Adoption int

// The answers.
const (
	Adopted Adoption = iota
	// NotAllowed means that syndic_allow does not give the id to that syndic.
	NotAllowed
	// Clashes means that a key, or another syndic, has the id.
	Clashes
)

// MarkSyndic records that link's key is a syndic's. Jobs no longer target that id.
func (r *Registry) MarkSyndic(link *transport.MinionLink) error {
	return r.commitForSyndic(link, func(syndic *store.Key) *store.Batch {
		if syndic.Site != nil {
			return nil
		}
		return withSite(*syndic, store.Site{})
	})
}

// SetSite records which of a syndic's minions are left out.
func (r *Registry) SetSite(link *transport.MinionLink, site store.Site) error {
	return r.commitForSyndic(link, func(syndic *store.Key) *store.Batch {
		if reflect.DeepEqual(syndic.Site, &site) {
			return nil
		}
		return withSite(*syndic, site)
	})
}

func withSite(key store.Key, site store.Site) *store.Batch {
	key.Site = &site
	return &store.Batch{Keys: []store.Key{key}}
}

// IsSyndic reports whether an id's key is a syndic's.
func (r *Registry) IsSyndic(id jobs.MinionID) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	held := r.keys[id]
	return held != nil && held.Site != nil
}

// SyndicOf returns the syndic that may speak for a minion, or "".
func (r *Registry) SyndicOf(id jobs.MinionID) jobs.MinionID {
	r.mu.Lock()
	defer r.mu.Unlock()
	if held := r.keys[id]; held != nil && r.allows(held.Via, id) {
		return held.Via
	}
	return ""
}

// Adopt accepts the minions that link's syndic may speak for, and returns the answer for each.
func (r *Registry) Adopt(link *transport.MinionLink, offered []proto.SiteMinion) (answers []Adoption, err error) {
	answers = make([]Adoption, len(offered))
	return answers, r.commitForSyndic(link, func(syndic *store.Key) *store.Batch {
		var keys []store.Key
		for i, news := range offered {
			id, held := news.ID, r.keys[news.ID]
			if answers[i] = r.adoption(syndic.ID, id); answers[i] != Adopted || held != nil && held.Via != "" {
				continue
			}
			key := store.Key{
				ID: id, State: store.Accepted, Via: syndic.ID, ViaKey: news.Key, Claim: store.Claim{Since: time.Now()},
			}
			if held != nil {
				key.Rival = new(held.Claim)
			}
			keys = append(keys, key)
		}
		if len(keys) == 0 {
			return nil
		}
		return &store.Batch{Keys: keys}
	})
}

// Replaced returns the minions of a syndic that it now lists with another key.
func (r *Registry) Replaced(syndic jobs.MinionID, offered []proto.SiteMinion) map[jobs.MinionID]bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	replaced := map[jobs.MinionID]bool{}
	for _, news := range offered {
		if held := r.keys[news.ID]; held != nil && held.Via == syndic && held.ViaKey != news.Key {
			replaced[news.ID] = true
		}
	}
	return replaced
}

// WouldAdopt reports whether a syndic could now have any of the ids.
func (r *Registry) WouldAdopt(syndic jobs.MinionID, ids []jobs.MinionID) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(ids, func(id jobs.MinionID) bool { return r.adoption(syndic, id) == Adopted })
}

// adoption decides whether a syndic may have an id. A pending key does not block that, since anyone could have put it
// there. The caller holds mu.
func (r *Registry) adoption(syndic, id jobs.MinionID) Adoption {
	switch held := r.keys[id]; {
	case !r.allows(syndic, id):
		return NotAllowed
	case held != nil && held.Via != syndic && held.State != store.Pending:
		return Clashes
	default:
		return Adopted
	}
}

func (r *Registry) allows(syndic, id jobs.MinionID) bool {
	return r.policy.OrderMasters && slices.ContainsFunc(r.policy.Allow[syndic], func(pattern string) bool {
		return glob.Match(pattern, string(id))
	})
}

// Disown deletes the minions of link's syndic for which keep is false, and returns their ids.
func (r *Registry) Disown(link *transport.MinionLink, keep func(jobs.MinionID) bool) (gone []jobs.MinionID, err error) {
	err = r.commitForSyndic(link, func(syndic *store.Key) *store.Batch {
		gone = r.siteMinions(func(key *store.Key) bool { return key.Via == syndic.ID && !keep(key.ID) })
		return deletion(gone)
	})
	return gone, err
}

// DisownForbidden deletes the minions that the policy no longer gives to their syndics, and returns them.
func (r *Registry) DisownForbidden() (gone []jobs.MinionID, err error) {
	err = r.commitExclusive(func() (*store.Batch, error) {
		gone = r.siteMinions(func(key *store.Key) bool { return !r.allows(key.Via, key.ID) })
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

// siteMinions returns the wanted ones of the minions behind syndics, sorted. The caller holds mu.
func (r *Registry) siteMinions(wanted func(*store.Key) bool) (ids []jobs.MinionID) {
	for id, held := range r.keys {
		if held.Via != "" && wanted(held) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// commitForSyndic is commitExclusive for a change that a syndic asks for. It fails if the syndic has a newer link.
func (r *Registry) commitForSyndic(link *transport.MinionLink, plan func(syndic *store.Key) *store.Batch) error {
	return r.commitExclusive(func() (*store.Batch, error) {
		switch syndic := r.keys[link.Session().Minion]; {
		case !r.policy.OrderMasters:
			return nil, ErrNoSyndics
		case syndic == nil || !r.Fleet.IsCurrent(link):
			return nil, fleet.ErrReplaced
		default:
			return plan(syndic), nil
		}
	})
}

// commitExclusive commits a change while no sign-in is being decided. It calls plan once beforehand, so that sign-ins
// wait only if there is something to store.
func (r *Registry) commitExclusive(plan func() (*store.Batch, error)) error {
	r.mu.Lock()
	batch, err := plan()
	r.mu.Unlock()
	if batch == nil {
		return err
	}
	r.deciding.Lock()
	defer r.deciding.Unlock()
	return r.commit(&change{plan: plan})
}

// disconnectChangedSyndics makes the syndics whose rights change attach again and offer their minions anew.
// The caller holds mu.
func (r *Registry) disconnectChangedSyndics(next Policy) {
	for id, key := range r.keys {
		if key.Site != nil && (!next.OrderMasters || !slices.Equal(next.Allow[id], r.policy.Allow[id])) {
			r.Fleet.Disconnect(id, errAllowChanged)
		}
	}
}

// AnnounceClash logs, and publishes an event, that a second host has asked for an id. claimant is that host's syndic,
// or "" if it connects directly.
func (r *Registry) AnnounceClash(id, claimant jobs.MinionID) {
	holder := r.SyndicOf(id)
	r.Log.Warn().Str("minion", string(id)).Str("held_via", string(holder)).Str("refused_via", string(claimant)).
		Msg("two hosts have this id, and the first keeps it; give the other its own")
	r.Events.Publish("salt/minion/"+string(id)+"/clash", len(id), func() *value.Map {
		return value.NewMap().Set("id", value.Text(id)).Set("held_via", value.Text(holder)).
			Set("refused_via", value.Text(claimant))
	})
}
