package revocation

import (
	"bytes"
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

// Enforce removes, from a store that is as it was at an earlier moment, the access that was revoked since.
// It admits no key and no user that the store did not admit. No master may be running on the store.
func (l *Log) Enforce(earlier store.Store, moment time.Time) (done Enforced, err error) {
	// A token never regains what it has lost, so the records of tokens apply whatever their time.
	records, err := l.records(func(record *Record) bool { return record.isOfToken() || !record.Time.Before(moment) })
	if err != nil || len(records) == 0 {
		return done, err
	}
	batch := &store.Batch{Rows: DecisionRows(records)}
	if err := done.planKeys(batch, earlier, records); err != nil {
		return done, err
	}
	if err := done.planAccounts(batch, earlier, records); err != nil || isEmpty(batch) {
		return done, err
	}
	return done, earlier.Commit(batch)
}

func isEmpty(batch *store.Batch) bool {
	return len(batch.DeleteKeys)+len(batch.Tokens)+len(batch.Rows) == 0
}

// planKeys adds to batch what applies the records of keys and join tokens to a store.
func (done *Enforced) planKeys(batch *store.Batch, earlier store.Store, records []Record) error {
	fleet, err := earlier.Fleet()
	if err != nil {
		return err
	}
	keys := KeysByName(fleet)
	joinTokens := map[store.TokenHash]*store.Token{}
	for i, token := range fleet.Tokens {
		joinTokens[token.Hash] = &fleet.Tokens[i]
	}
	for _, record := range records {
		switch {
		case record.Kind == OfKey && Revokes(keys[record.Name], record.Key):
			done.Keys = append(done.Keys, record.Name)
			batch.DeleteKeys = append(batch.DeleteKeys, jobs.MinionID(record.Name))
			// A syndic offers its minions again by itself.
			if record.Key != nil && record.Key.State != store.Pending && record.Key.Via == "" {
				batch.Keys = append(batch.Keys, *record.Key)
			}
		case record.Kind == OfJoinToken && limitJoinToken(batch, joinTokens[record.Token.Hash], record.Token):
			done.Tokens++
		}
	}
	return nil
}

// planAccounts adds to batch what applies the records of users, sessions and API tokens to a store.
func (done *Enforced) planAccounts(batch *store.Batch, earlier store.Store, records []Record) error {
	users, err := rowsByKey(earlier, store.Users)
	if err != nil {
		return err
	}
	tokens, err := rowsByKey(earlier, store.AccessTokens)
	if err != nil {
		return err
	}
	for _, record := range records {
		switch name := record.Name; {
		case record.Kind == OfUser && users[name] != nil && !bytes.Equal(users[name], record.User):
			done.Users = append(done.Users, name)
			batch.Rows = append(batch.Rows, store.Row{Table: store.Users, Key: name, Data: record.User})
		case record.Kind == OfAccessToken && tokens[name] != nil:
			done.Tokens++
			batch.Rows = append(batch.Rows, store.Row{Table: store.AccessTokens, Key: name})
		}
	}
	return nil
}

func rowsByKey(from store.Store, table store.TableName) (map[string][]byte, error) {
	rows, err := from.Rows(table, "")
	byKey := make(map[string][]byte, len(rows))
	for _, row := range rows {
		byKey[row.Key] = row.Data
	}
	return byKey, err
}

// KeysByName returns a fleet's keys by Record.Name.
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
		// A rejection counts, because otherwise auto_accept, a join token or `ctl key -A` would admit the key.
		return rejected
	case earlier.State == store.Rejected:
		return rejected && later.Claim.Key != earlier.Claim.Key
	default:
		return later == nil || later.State != store.Accepted ||
			later.Claim.Key != earlier.Claim.Key || later.Via != earlier.Via || later.ViaKey != earlier.ViaKey
	}
}
