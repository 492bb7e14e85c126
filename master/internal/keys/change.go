package keys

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

// KeyInfo is one key as operators see it. An id that has a denied key is listed twice.
type KeyInfo struct {
	ID    jobs.MinionID
	State store.KeyState
	store.Claim
	// Contested is set if this key is not accepted, and is not the only such key that has asked for the id.
	Contested bool
}

// List returns every key, sorted by id. The minions behind a syndic are left out, since the syndic has their keys.
func (r *Registry) List() []KeyInfo {
	r.mu.Lock()
	list := make([]KeyInfo, 0, len(r.keys))
	for id, key := range r.keys {
		if key.Via == "" {
			list = append(list, KeyInfo{id, key.State, key.Claim, key.State != store.Accepted && contested(key)})
		}
		if key.Rival != nil {
			list = append(list, KeyInfo{id, store.Denied, *key.Rival, contested(key)})
		}
	}
	r.mu.Unlock()
	slices.SortFunc(list, func(a, b KeyInfo) int {
		return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.State, b.State))
	})
	return list
}

// Action is what an operator does to a key. The words are those of Salt's events.
type Action string

// The actions on a key.
const (
	Accept Action = "accept"
	Reject Action = "reject"
	Delete Action = "delete"
)

// KeyRef names one key by id and fingerprint, so that an operator changes only the key that they have seen.
type KeyRef struct {
	ID     jobs.MinionID
	Finger proto.Fingerprint
}

// ChangeKeys applies an action to all of the keys, or to none. It returns the ids that have lost an accepted key,
// whose links it has closed.
func (r *Registry) ChangeKeys(action Action, refs []KeyRef, user string) (withdrawn []jobs.MinionID, err error) {
	r.deciding.Lock()
	defer r.deciding.Unlock()
	err = r.commit(&change{plan: func() (batch *store.Batch, err error) {
		batch, withdrawn, err = r.planChange(action, refs)
		return batch, err
	}})
	if err != nil {
		return nil, err
	}
	for _, ref := range refs {
		r.Log.Info().Str("minion", string(ref.ID)).Str("act", string(action)).Str("user", user).
			Stringer("finger", ref.Finger).Msg("an operator changed a key")
		r.Events.Publish("salt/key", len(ref.ID), func() *value.Map {
			return value.NewMap().Set("result", value.Bool(true)).Set("act", value.Text(action)).
				Set("id", value.Text(ref.ID)).Set("user", value.TextOrBytes(user))
		})
	}
	return withdrawn, nil
}

func (r *Registry) planChange(action Action, refs []KeyRef) (batch *store.Batch, withdrawn []jobs.MinionID, err error) {
	planned := map[jobs.MinionID]store.Key{}
	for _, ref := range refs {
		held := r.keys[ref.ID]
		isRival := held != nil && held.Rival != nil && held.Rival.Key.Fingerprint() == ref.Finger
		if !isRival && (held == nil || held.Via != "" || held.Claim.Key.Fingerprint() != ref.Finger) {
			return nil, nil, fmt.Errorf("%s has no key with the fingerprint %s: %w", ref.ID, ref.Finger, ErrKeyChanged)
		}
		key, again := planned[ref.ID]
		if again && action == Accept {
			return nil, nil, fmt.Errorf("%s can have only one accepted key: %w", ref.ID, ErrKeyChanged)
		}
		if !again {
			key = *held
		}
		planned[ref.ID] = changed(key, action, isRival)
	}
	batch = &store.Batch{}
	for id, key := range planned {
		old := r.keys[id]
		if key.State == "" && old.State == store.Pending && key.Rival != nil {
			// The other waiting key takes its place. Otherwise the deleted key could ask again first, and would seem
			// to be the only one.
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
	// A syndic's minions are deleted with its key, unless a directly connected host takes over the id in this change.
	syndics := slices.DeleteFunc(slices.Clone(withdrawn), func(id jobs.MinionID) bool { return r.keys[id].Site == nil })
	orphans := r.siteMinions(func(key *store.Key) bool {
		next, decided := planned[key.ID]
		return slices.Contains(syndics, key.Via) && (!decided || next.Via != "")
	})
	batch.Keys = slices.DeleteFunc(batch.Keys, func(key store.Key) bool {
		return key.Via != "" && slices.Contains(orphans, key.ID)
	})
	batch.DeleteKeys, withdrawn = append(batch.DeleteKeys, orphans...), append(withdrawn, orphans...)
	slices.SortFunc(batch.Keys, func(a, b store.Key) int { return cmp.Compare(a.ID, b.ID) })
	batch.Tokens = r.barFromTokens(withdrawn)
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
