package revocation

import (
	"bytes"
	"errors"
	"time"

	"brine/jobs"
	"brine/master/internal/store"
)

// Enforced names what Enforce has changed.
type Enforced struct {
	Keys, Users []string
}

// Enforce takes from a store that is as it was at an earlier moment the access that was revoked since.
// It lets in no id and no user that the store did not let in.
func (l *Log) Enforce(earlier store.Store, moment time.Time) (done Enforced, err error) {
	words, err := l.Since(moment)
	if err != nil || len(words) == 0 {
		return done, err
	}
	fleet, err := earlier.Fleet()
	if err != nil {
		return done, err
	}
	keys := KeysByName(fleet)
	batch := &store.Batch{}
	for _, word := range words {
		switch word.Kind {
		case OfKey:
			if !Revokes(keys[word.Name], word.Key) {
				continue
			}
			done.Keys = append(done.Keys, word.Name)
			batch.DeleteKeys = append(batch.DeleteKeys, jobs.MinionID(word.Name))
			// A syndic offers its minions again by itself.
			if word.Key != nil && word.Key.State != store.Pending && word.Key.Via == "" {
				batch.Keys = append(batch.Keys, *word.Key)
			}
		case OfUser:
			row, err := earlier.Row(store.Users, word.Name)
			if errors.Is(err, store.ErrNotFound) || err == nil && bytes.Equal(row, word.User) {
				continue
			}
			if err != nil {
				return done, err
			}
			done.Users = append(done.Users, word.Name)
			batch.Rows = append(batch.Rows, store.Row{Table: store.Users, Key: word.Name, Data: word.User})
		case OfMasterKey:
			// Those are not in the store.
		}
	}
	if len(done.Keys)+len(done.Users) == 0 {
		return done, nil
	}
	return done, earlier.Commit(batch)
}

// KeysByName has a fleet's keys under the names that words use.
func KeysByName(fleet store.Fleet) map[string]*store.Key {
	keys := make(map[string]*store.Key, len(fleet.Keys))
	for i := range fleet.Keys {
		keys[string(fleet.Keys[i].ID)] = &fleet.Keys[i]
	}
	return keys
}

// Revokes reports whether the change from one key of an id to a later one took access away. Either may be nil.
func Revokes(earlier, later *store.Key) bool {
	rejected := later != nil && later.State == store.Rejected
	switch {
	case earlier == nil || earlier.State == store.Pending:
		// Or auto_accept, a join token or `ctl key -A` would let it in.
		return rejected
	case earlier.State == store.Rejected:
		return rejected && later.Claim.Key != earlier.Claim.Key
	default:
		return later == nil || later.State != store.Accepted ||
			later.Claim.Key != earlier.Claim.Key || later.Via != earlier.Via || later.ViaKey != earlier.ViaKey
	}
}
