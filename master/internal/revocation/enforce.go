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
	// Tokens counts the sessions, API tokens and join tokens.
	Tokens int
}

// Enforce takes from a store that is as it was at an earlier moment the access that was revoked since.
// It lets in no id and no user that the store did not let in.
func (l *Log) Enforce(earlier store.Store, moment time.Time) (done Enforced, err error) {
	// Nothing gives a token back what it has lost, so the words on those hold whatever their time.
	records, err := l.records(func(record *Record) bool { return record.isOfToken() || !record.Time.Before(moment) })
	if err != nil || len(records) == 0 {
		return done, err
	}
	fleet, err := earlier.Fleet()
	if err != nil {
		return done, err
	}
	keys := KeysByName(fleet)
	joinTokens := map[store.TokenHash]*store.Token{}
	for i, token := range fleet.Tokens {
		joinTokens[token.Hash] = &fleet.Tokens[i]
	}
	batch := &store.Batch{}
	for _, record := range records {
		switch record.Kind {
		case OfKey:
			if !Revokes(keys[record.Name], record.Key) {
				continue
			}
			done.Keys = append(done.Keys, record.Name)
			batch.DeleteKeys = append(batch.DeleteKeys, jobs.MinionID(record.Name))
			// A syndic offers its minions again by itself.
			if record.Key != nil && record.Key.State != store.Pending && record.Key.Via == "" {
				batch.Keys = append(batch.Keys, *record.Key)
			}
		case OfUser:
			row, err := earlier.Row(store.Users, record.Name)
			if errors.Is(err, store.ErrNotFound) || err == nil && bytes.Equal(row, record.User) {
				continue
			}
			if err != nil {
				return done, err
			}
			done.Users = append(done.Users, record.Name)
			batch.Rows = append(batch.Rows, store.Row{Table: store.Users, Key: record.Name, Data: record.User})
		case OfAccessToken:
			if _, err := earlier.Row(store.AccessTokens, record.Name); errors.Is(err, store.ErrNotFound) {
				continue
			} else if err != nil {
				return done, err
			}
			done.Tokens++
			batch.Rows = append(batch.Rows, store.Row{Table: store.AccessTokens, Key: record.Name})
		case OfJoinToken:
			if limitJoinToken(batch, joinTokens[record.Token.Hash], record.Token) {
				done.Tokens++
			}
		case OfMasterKey:
			// Those are not in the store.
		}
	}
	if len(done.Keys)+len(done.Users)+done.Tokens == 0 {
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
