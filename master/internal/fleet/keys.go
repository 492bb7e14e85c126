package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/store"
	"brine/proto"
)

// ErrKeyChanged means that a key is no longer the one that the operator saw.
var ErrKeyChanged = errors.New("list the keys and try again")

var errKeyWithdrawn = errors.New("an operator withdrew the minion's key")

// KeyInfo is one key as operators see it. An id that has a denied key is listed twice.
type KeyInfo struct {
	ID    jobs.MinionID
	State store.KeyState
	store.Claim
	// Contested is set if this key is not accepted, and is not the only such key that has asked for the id.
	Contested bool
}

// Keys lists every key, by id. A syndic's minions have theirs at the syndic.
func (f *Fleet) Keys() []KeyInfo {
	f.mu.Lock()
	keys := make([]KeyInfo, 0, len(f.members))
	for id, m := range f.members {
		if m.key.Via == "" {
			waits := m.key.State != store.Accepted
			keys = append(keys, KeyInfo{id, m.key.State, m.key.Claim, waits && contested(&m.key)})
		}
		if m.key.Rival != nil {
			keys = append(keys, KeyInfo{id, store.Denied, *m.key.Rival, contested(&m.key)})
		}
	}
	f.mu.Unlock()
	slices.SortFunc(keys, func(a, b KeyInfo) int { return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.State, b.State)) })
	return keys
}

// Action is what an operator does to a key. The words are those of Salt's events.
type Action string

// The actions on a key.
const (
	Accept Action = "accept"
	Reject Action = "reject"
	Delete Action = "delete"
)

// KeyRef names exactly one key, so that what is accepted is what was looked at.
type KeyRef struct {
	ID     jobs.MinionID
	Finger proto.Fingerprint
}

// ChangeKeys applies an action to all of the keys or to none. It returns the ids
// whose accepted key it withdrew; their links are closed.
func (f *Fleet) ChangeKeys(action Action, refs []KeyRef, user string) (withdrawn []jobs.MinionID, err error) {
	f.deciding.Lock()
	defer f.deciding.Unlock()
	err = f.commit(&change{plan: func() (batch *store.Batch, err error) {
		batch, withdrawn, err = f.planChange(action, refs)
		return batch, err
	}})
	if err != nil {
		return nil, err
	}
	for _, ref := range refs {
		f.Log.Info().Str("minion", string(ref.ID)).Str("act", string(action)).Str("user", user).
			Stringer("finger", ref.Finger).Msg("an operator changed a key")
		f.Events.Publish("salt/key", len(ref.ID), func() *value.Map {
			return value.NewMap().Set("result", value.Bool(true)).Set("act", value.Text(action)).
				Set("id", value.Text(ref.ID)).Set("user", value.TextOrBytes(user))
		})
	}
	return withdrawn, nil
}

func (f *Fleet) planChange(action Action, refs []KeyRef) (batch *store.Batch, withdrawn []jobs.MinionID, err error) {
	planned := map[jobs.MinionID]store.Key{}
	for _, ref := range refs {
		m := f.members[ref.ID]
		isRival := m != nil && m.key.Rival != nil && m.key.Rival.Key.Fingerprint() == ref.Finger
		if !isRival && (m == nil || m.key.Via != "" || m.key.Claim.Key.Fingerprint() != ref.Finger) {
			return nil, nil, fmt.Errorf("%s has no key with the fingerprint %s: %w", ref.ID, ref.Finger, ErrKeyChanged)
		}
		key, again := planned[ref.ID]
		if again && action == Accept {
			return nil, nil, fmt.Errorf("%s can have only one accepted key: %w", ref.ID, ErrKeyChanged)
		}
		if !again {
			key = m.key
		}
		planned[ref.ID] = changed(key, action, isRival)
	}
	batch = &store.Batch{}
	for id, key := range planned {
		old := f.members[id].key
		if key.State == "" && old.State == store.Pending && key.Rival != nil {
			// Otherwise the deleted key would be the first to ask again, and would seem to be the only one.
			key = store.Key{ID: id, State: store.Pending, Claim: *key.Rival}
		}
		withdraws := old.State == store.Accepted && (key.State != store.Accepted || key.Claim.Key != old.Claim.Key)
		if withdraws {
			withdrawn = append(withdrawn, id)
		}
		if withdraws || key.State == "" {
			batch.DeleteKeys = append(batch.DeleteKeys, id)
		}
		if key.State != "" {
			batch.Keys = append(batch.Keys, key)
		}
	}
	// A syndic's minions go with its key, except one whose id a key of its own takes over.
	syndics := slices.DeleteFunc(slices.Clone(withdrawn), func(id jobs.MinionID) bool { return f.members[id].key.Site == nil })
	orphans := f.siteMinions(func(key *store.Key) bool {
		next, decided := planned[key.ID]
		return slices.Contains(syndics, key.Via) && (!decided || next.Via != "")
	})
	batch.Keys = slices.DeleteFunc(batch.Keys, func(key store.Key) bool { return key.Via != "" && slices.Contains(orphans, key.ID) })
	batch.DeleteKeys, withdrawn = append(batch.DeleteKeys, orphans...), append(withdrawn, orphans...)
	slices.SortFunc(batch.Keys, func(a, b store.Key) int { return cmp.Compare(a.ID, b.ID) })
	batch.Tokens = f.barFromTokens(withdrawn)
	return batch, withdrawn, nil
}

// changed returns the key after an action. It has no state if it is deleted.
func changed(key store.Key, action Action, onRival bool) store.Key {
	switch {
	case onRival && action == Accept:
		return store.Key{ID: key.ID, State: store.Accepted, Claim: *key.Rival}
	case onRival:
		key.Rival, key.Crowded = nil, false
	case action == Accept:
		key.State = store.Accepted
	case action == Reject:
		key.State = store.Rejected
	default:
		key.State = ""
	}
	return key
}
