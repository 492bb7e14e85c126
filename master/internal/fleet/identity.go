package fleet

import (
	"errors"
	"fmt"
	"slices"

	"brine/crypto"
	"brine/internal/platform/keyfile"
	"brine/master/internal/cluster"
	"brine/master/internal/store"
	"brine/proto"
)

// identityKey is the row, in store.Settings, with the fingerprint of the key that a
// cluster shows its minions. The key itself is only in each master's file.
const identityKey = "master_key"

func (f *Fleet) identities() store.Table[proto.Fingerprint] {
	return store.Table[proto.Fingerprint]{Store: f.Store, Name: store.Settings}
}

func indexOf(ring crypto.Keyring, finger proto.Fingerprint) int {
	return slices.IndexFunc(ring, func(identity *crypto.Identity) bool { return identity.Fingerprint() == finger })
}

// loadKeyring makes a key only for a store that no minion can have pinned another for.
func (f *Fleet) loadKeyring(hasKeys bool) error {
	var agreed proto.Fingerprint
	if f.Node != nil {
		var err error
		if agreed, err = f.identities().Get(identityKey); err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	load := keyfile.LoadOrCreate
	if hasKeys || !agreed.IsZero() {
		load = keyfile.Load
	}
	ring, err := load(f.KeyFile)
	switch {
	case f.Node == nil && err != nil:
		return fmt.Errorf("the master's key: %w. Minions have pinned it: restore the file, or move the store away too and enrol them again", err)
	case err != nil:
		return fmt.Errorf("the master's key: %w. The masters of a cluster share one: copy master_key_file from another", err)
	case f.Node != nil && agreed.IsZero():
		agreed = ring[0].Fingerprint()
		if err := f.agreeOn(agreed); err != nil {
			return err
		}
	}
	return f.useKeyring(ring, agreed)
}

func (f *Fleet) agreeOn(finger proto.Fingerprint) error {
	return f.Store.Commit(&store.Batch{Rows: []store.Row{f.identities().Put(identityKey, &finger)}})
}

// useKeyring puts a file's keys in force. In a cluster the agreed one stays first, until every master has a newer one.
func (f *Fleet) useKeyring(filed crypto.Keyring, agreed proto.Fingerprint) error {
	ring := filed
	if f.Node != nil {
		at := indexOf(filed, agreed)
		if at < 0 {
			return fmt.Errorf("%s lacks this cluster's key, %s: copy master_key_file from another master", f.KeyFile, agreed)
		}
		ring = slices.Concat(filed[at:at+1], filed[:at], filed[at+1:])
	}
	if f.UseKeys != nil {
		if err := f.UseKeys(filed, ring[0]); err != nil {
			return err
		}
	}
	f.filed.Store(&filed)
	if old := f.keyring.Swap(&ring); old != nil && (*old)[0].Fingerprint() != ring[0].Fingerprint() {
		f.announceKey(ring[0].Fingerprint())
	}
	return nil
}

func (f *Fleet) announceKey(finger proto.Fingerprint) {
	announcement := proto.Encode(&proto.MasterKey{Fingerprint: finger})
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, m := range f.members {
		if m.link != nil {
			m.link.Publish(announcement)
		}
	}
}

// FiledKeys returns the fingerprints of the key file, newest first.
func (f *Fleet) FiledKeys() (fingers []proto.Fingerprint) {
	for _, identity := range *f.filed.Load() {
		fingers = append(fingers, identity.Fingerprint())
	}
	return fingers
}

// ReloadKeyring reads the key file again, which in a cluster the operator copies from master to master.
func (f *Fleet) ReloadKeyring() error {
	if f.Node == nil {
		return nil
	}
	f.deciding.Lock()
	defer f.deciding.Unlock()
	filed, err := keyfile.Load(f.KeyFile)
	if err != nil {
		return err
	}
	return f.useKeyring(filed, f.Keyring()[0].Fingerprint())
}

// Surveyed moves the cluster to a new key once that is the newest in every master's file.
func (f *Fleet) Surveyed(survey cluster.Survey) error {
	filed := *f.filed.Load()
	if len(filed) == 1 {
		return nil
	}
	agreed, err := f.identities().Get(identityKey)
	if err != nil {
		return err
	}
	newest := filed[0].Fingerprint()
	lacks := func(member cluster.Member) bool { return len(member.Keys) == 0 || member.Keys[0] != newest }
	if agreed != newest && indexOf(filed, agreed) > 0 && !slices.ContainsFunc(survey.Members, lacks) {
		if agreed, err = newest, f.agreeOn(newest); err != nil {
			return err
		}
	}
	if agreed == f.Keyring()[0].Fingerprint() {
		return nil
	}
	f.deciding.Lock()
	defer f.deciding.Unlock()
	f.Log.Info().Stringer("finger", agreed).Msg("every master has the new key, so the minions are told of it")
	return f.useKeyring(*f.filed.Load(), agreed)
}
