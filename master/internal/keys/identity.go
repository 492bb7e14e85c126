package keys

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

func (m *MasterKeys) identities() store.Table[proto.Fingerprint] {
	return store.Table[proto.Fingerprint]{Store: m.registry.Store, Name: store.Settings}
}

func indexOf(ring crypto.Keyring, finger proto.Fingerprint) int {
	return slices.IndexFunc(ring, func(identity *crypto.Identity) bool { return identity.Fingerprint() == finger })
}

// loadMasterKeys reads the key file. It creates the file only if no minion can have pinned another key.
func loadMasterKeys(registry *Registry, hasKeys bool) (*MasterKeys, error) {
	m := &MasterKeys{registry: registry}
	return m, m.load(hasKeys)
}

func (m *MasterKeys) load(hasKeys bool) error {
	var agreed proto.Fingerprint
	if m.registry.Node != nil {
		var err error
		if agreed, err = m.identities().Get(identityKey); err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	load := keyfile.LoadOrCreate
	if hasKeys || !agreed.IsZero() {
		load = keyfile.Load
	}
	ring, err := load(m.registry.KeyFile)
	switch {
	case m.registry.Node == nil && err != nil:
		return fmt.Errorf("the master's key: %w. Minions have pinned it: restore the file, "+
			"or move the store away too and enrol them again", err)
	case err != nil:
		return fmt.Errorf("the master's key: %w. The masters of a cluster share one: copy master_key_file from another", err)
	case m.registry.Node != nil && agreed.IsZero():
		agreed = ring[0].Fingerprint()
		if err := m.agreeOn(agreed); err != nil {
			return err
		}
	}
	return m.useKeyring(ring, agreed)
}

func (m *MasterKeys) agreeOn(finger proto.Fingerprint) error {
	return m.registry.Store.Commit(&store.Batch{Rows: []store.Row{m.identities().Put(identityKey, &finger)}})
}

// useKeyring puts a key file's keys in force. In a cluster the agreed key stays first until every master has a newer
// one.
func (m *MasterKeys) useKeyring(inFile crypto.Keyring, agreed proto.Fingerprint) error {
	ring := inFile
	if m.registry.Node != nil {
		at := indexOf(inFile, agreed)
		if at < 0 {
			return fmt.Errorf("%s lacks this cluster's key, %s: copy master_key_file from another master",
				m.registry.KeyFile, agreed)
		}
		ring = slices.Concat(inFile[at:at+1], inFile[:at], inFile[at+1:])
	}
	if m.registry.UseKeys != nil {
		if err := m.registry.UseKeys(inFile, ring[0]); err != nil {
			return err
		}
	}
	m.inFile.Store(&inFile)
	if old := m.keyring.Swap(&ring); old != nil && (*old)[0].Fingerprint() != ring[0].Fingerprint() {
		m.registry.Fleet.Broadcast(&proto.MasterKey{Fingerprint: ring[0].Fingerprint()})
	}
	return nil
}

// Fingerprints returns the fingerprints of the key file, newest first.
func (m *MasterKeys) Fingerprints() (fingers []proto.Fingerprint) {
	for _, identity := range *m.inFile.Load() {
		fingers = append(fingers, identity.Fingerprint())
	}
	return fingers
}

// Reload reads the key file again. It does so only in a cluster, where the operator copies the file between masters.
func (m *MasterKeys) Reload() error {
	if m.registry.Node == nil {
		return nil
	}
	m.registry.deciding.Lock()
	defer m.registry.deciding.Unlock()
	inFile, err := keyfile.Load(m.registry.KeyFile)
	if err != nil {
		return err
	}
	return m.useKeyring(inFile, m.Keyring()[0].Fingerprint())
}

// Surveyed switches the cluster to a new key once that is the newest in every master's key file.
func (m *MasterKeys) Surveyed(survey cluster.Survey) error {
	inFile := *m.inFile.Load()
	if len(inFile) == 1 {
		return nil
	}
	agreed, err := m.identities().Get(identityKey)
	if err != nil {
		return err
	}
	newest := inFile[0].Fingerprint()
	lacks := func(member cluster.Member) bool { return len(member.Keys) == 0 || member.Keys[0] != newest }
	if agreed != newest && indexOf(inFile, agreed) > 0 && !slices.ContainsFunc(survey.Members, lacks) {
		if agreed, err = newest, m.agreeOn(newest); err != nil {
			return err
		}
	}
	if agreed == m.Keyring()[0].Fingerprint() {
		return nil
	}
	m.registry.deciding.Lock()
	defer m.registry.deciding.Unlock()
	m.registry.Log.Info().Stringer("finger", agreed).Msg("every master has the new key, so the minions are told of it")
	return m.useKeyring(*m.inFile.Load(), agreed)
}
