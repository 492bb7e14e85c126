package sealed

import (
	"fmt"
	"slices"
	"sync"

	"brine/crypto"
	"brine/master/internal/store"
)

// keysTable has each earlier storage key under its ID, sealed with a later one.
const keysTable store.TableName = "storage_keys"

// Keys are a master's storage keys: one for each key of its key file, and those that the store has sealed.
// So a store opens with the key file that goes with it, whatever has been retired, and a retired key opens
// nothing that was stored after its time. It is safe for any number of goroutines.
type Keys struct {
	// wanted, if set, says whether to seal now.
	wanted func() bool
	stored store.Store

	mu      sync.Mutex
	current *crypto.StorageKey
	byID    map[string]*crypto.StorageKey
}

// Use takes the keys of the key file, newest first, and seals with the one in force from now on.
// It returns once the older ones may be retired.
func (k *Keys) Use(filed crypto.Keyring, inForce *crypto.Identity) error {
	rows, err := k.stored.Rows(keysTable, "")
	if err != nil {
		return err
	}
	kept := map[string][]byte{}
	for _, row := range rows {
		kept[row.Key] = row.Data
	}
	current, byID, batch := inForce.StorageKey(), map[string]*crypto.StorageKey{}, &store.Batch{}
	for _, identity := range filed {
		key := identity.StorageKey()
		id := key.ID()
		if isOlder := byID[current.ID()] != nil; isOlder && crypto.SealedBy(kept[id]) != current.ID() {
			sealed := current.Seal(key[:], rowPlace(keysTable, id))
			batch.Rows = append(batch.Rows, store.Row{Table: keysTable, Key: id, Data: sealed})
		}
		byID[id] = &key
	}
	if len(batch.Rows) > 0 {
		if err := k.stored.Commit(batch); err != nil {
			return fmt.Errorf("cannot hand the store's sealed results over to the new key: %w", err)
		}
	}
	addRetired(byID, kept)
	k.mu.Lock()
	defer k.mu.Unlock()
	k.current, k.byID = &current, byID
	return nil
}

// HandOver lets a key open all that some others do in a store, such as a backup whose keys have been retired since.
func HandOver(stored store.Store, from crypto.Keyring, to *crypto.Identity) error {
	others := slices.DeleteFunc(slices.Clone(from), func(key *crypto.Identity) bool {
		return key.Public() == to.Public()
	})
	return (&Keys{stored: stored}).Use(append(crypto.Keyring{to}, others...), to)
}

// addRetired opens the kept keys, each of which may open more.
func addRetired(byID map[string]*crypto.StorageKey, kept map[string][]byte) {
	for known := 0; known < len(byID); {
		known = len(byID)
		for id, sealed := range kept {
			later := byID[crypto.SealedBy(sealed)]
			if byID[id] != nil || later == nil {
				continue
			}
			if key, err := later.Open(sealed, rowPlace(keysTable, id)); err == nil && len(key) == len(*later) {
				byID[id] = (*crypto.StorageKey)(key)
			}
		}
	}
}

func (k *Keys) seal(data []byte, place string) []byte {
	k.mu.Lock()
	current := k.current
	k.mu.Unlock()
	if current == nil || k.wanted != nil && !k.wanted() {
		return data
	}
	return current.Seal(data, place)
}

// open returns data that is not sealed as it is. opened is false if no key opens it.
func (k *Keys) open(data []byte, place string) (plain []byte, opened bool) {
	id := crypto.SealedBy(data)
	if id == "" {
		return data, true
	}
	k.mu.Lock()
	key := k.byID[id]
	k.mu.Unlock()
	if key == nil {
		return nil, false
	}
	data, err := key.Open(data, place)
	return data, err == nil
}
