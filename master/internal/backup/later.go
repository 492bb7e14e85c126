package backup

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"time"

	"brine/master/internal/revocation"
	"brine/master/internal/store"
)

// access has the keys and users of a store, and its newest audit record.
type access struct {
	keys   map[string]*store.Key
	users  map[string][]byte
	newest store.Audit
}

func readAccess(from store.Store) (*access, error) {
	fleet, fleetErr := from.Fleet()
	rows, rowsErr := from.Rows(store.Users, "")
	if err := errors.Join(fleetErr, rowsErr); err != nil {
		return nil, err
	}
	read := &access{keys: revocation.KeysByName(fleet), users: map[string][]byte{}, newest: newestRecord(from)}
	for _, row := range rows {
		read.users[row.Key] = row.Data
	}
	return read, nil
}

// newestRecord returns a store's last audit record, or an empty one if it has none that can be read.
func newestRecord(from store.Store) store.Audit {
	if records, err := from.Audit(math.MaxInt64, 1); err == nil && len(records) > 0 {
		return records[0]
	}
	return store.Audit{}
}

// isLaterState reports whether the present store is the backup's at a later time. Only then does a missing key mean
// that it was deleted: a master that starts on an empty folder makes a store that never had it.
func isLaterState(present store.Store, now, then *access) bool {
	// The last record of a backup is usually that of its own taking.
	if records, err := present.Audit(then.newest.Number+1, 1); err == nil && len(records) > 0 {
		return records[0].Number == then.newest.Number && records[0].Time.Equal(then.newest.Time)
	}
	// The audit log no longer goes back that far. But two unrelated stores never got a key or a user at the same
	// instant.
	for name, key := range now.keys {
		if old := then.keys[name]; old != nil && old.Claim.Since.Equal(key.Claim.Since) {
			return true
		}
	}
	for name, row := range now.users {
		if bytes.Equal(row, then.users[name]) {
			return true
		}
	}
	return false
}

// recordLaterChanges adds to the log what a later store has revoked. The log lacks whatever happened before it was
// created, or on another master while this one was down.
func recordLaterChanges(log *revocation.Log, later store.Store, now, then *access, taken time.Time) error {
	noted, err := log.Since(taken)
	if err != nil {
		return err
	}
	type subject struct {
		kind revocation.Kind
		name string
	}
	times := map[subject]time.Time{}
	for _, record := range noted {
		times[subject{record.Kind, record.Name}] = record.Time
	}
	var records []revocation.Record
	for name, key := range now.keys {
		record := revocation.Record{Kind: revocation.OfKey, Name: name, Key: key}
		record.OnlyIfKnown = !revocation.Revokes(then.keys[name], key)
		records = append(records, record)
	}
	for name := range then.keys {
		if now.keys[name] == nil {
			records = append(records, revocation.Record{Kind: revocation.OfKey, Name: name})
		}
	}
	for name := range then.users {
		records = append(records, revocation.Record{Kind: revocation.OfUser, Name: name, User: now.users[name]})
	}
	if err := revocation.SetDecided(records, later); err != nil {
		return err
	}
	// Keep the log's record where it is newer than the store, which may have lost its last commits.
	return log.Keep(slices.DeleteFunc(records, func(record revocation.Record) bool {
		return times[subject{record.Kind, record.Name}].After(now.newest.Time)
	}))
}
