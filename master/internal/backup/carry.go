package backup

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"brine/crypto"
	"brine/internal/platform/keyfile"
	"brine/master/internal/revocation"
	"brine/master/internal/sealed"
	"brine/master/internal/store"
)

// Revoke removes from a store, before a master starts on it, the access that was revoked after the store's last
// change. There is such access if the store is a backup that was unpacked by hand, is an older copy, or has lost its
// last commit.
func Revoke(stored *store.Bolt, log *revocation.Log) (revocation.Enforced, error) {
	taken, err := stored.BackupTaken()
	if err != nil {
		return revocation.Enforced{}, err
	}
	// Every revocation is stored after its audit record, so the store has those from before its newest one.
	moment := newestRecord(stored).Time
	if taken != "" {
		moment, err = time.Parse(time.RFC3339, taken)
	}
	if err != nil || moment.IsZero() {
		return revocation.Enforced{}, err
	}
	return log.Enforce(stored, moment)
}

// carryOver applies later revocations to the unpacked store, and returns the content for the master's key file.
func (r *restoration) carryOver() (key []byte, err error) {
	taken, err := time.Parse(time.RFC3339, r.Taken)
	if err != nil {
		return nil, err
	}
	_, err = os.Stat(filepath.Join(r.Dir, revocation.File))
	r.Recorded = err == nil
	log, err := revocation.Open(r.Dir, r.Log)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	restored, err := store.OpenBolt(filepath.Join(r.scratch, StoreFile))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, restored.Close()) }()
	if err := r.consultStores(log, restored, taken); err != nil {
		return nil, err
	}
	if r.Revoked, err = log.Enforce(restored, taken); err != nil {
		return nil, err
	}
	records, err := log.Since(taken)
	if err != nil {
		return nil, err
	}
	ring, err := r.chooseKeys(restored, records)
	if err != nil {
		return nil, err
	}
	return ring.Marshal()
}

// consultStores records the revocations in the store that is being replaced, if that is a later state of the backup's.
func (r *restoration) consultStores(log *revocation.Log, restored store.Store, taken time.Time) error {
	then, err := readAccess(restored)
	if err != nil {
		return err
	}
	var present []store.Store
	path := filepath.Join(r.Dir, StoreFile)
	if _, err := os.Stat(path); err == nil {
		var file *store.Bolt
		if file, r.Unreadable = store.OpenBolt(path); r.Unreadable == nil {
			defer file.Close()
			present = append(present, file)
		}
	}
	if r.Database != nil {
		present = append(present, r.Database)
	}
	for _, each := range present {
		now, err := readAccess(each)
		switch {
		case err != nil:
			r.Unreadable = err
		case isLaterState(each, now, then):
			r.Compared = true
			if err := recordLaterChanges(log, each, now, then, taken); err != nil {
				return err
			}
		default:
			r.otherStore = true
		}
	}
	return nil
}

func (r *restoration) chooseKeys(restored store.Store, records []revocation.Record) (crypto.Keyring, error) {
	backedUp, err := keyfile.Load(filepath.Join(r.scratch, KeyFile))
	if err != nil {
		return nil, err
	}
	// A file that is missing or damaged is what the backup is for.
	present, _ := keyfile.Load(r.KeyFile)
	ring := mergeKeyrings(backedUp, present, r.Compared, records)
	kept := slices.ContainsFunc(present, func(key *crypto.Identity) bool { return has(ring, key) })
	r.sameMaster = r.Compared || kept && !r.otherStore
	if r.NewKey = len(ring) == 0; r.NewKey {
		fresh, err := crypto.NewIdentity()
		if err != nil {
			return nil, err
		}
		ring = crypto.Keyring{fresh}
	}
	return ring, sealed.HandOver(restored, backedUp, ring[0])
}
