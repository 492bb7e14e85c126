package keys

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"brine/crypto"
	"brine/internal/platform/keyfile"
	"brine/jobs"
	"brine/master/internal/revocation"
	"brine/proto"
)

// maxMasterKeys caps the keys that a master keeps at once.
const maxMasterKeys = 32

// ErrMasterKey is wrapped by the errors of a rotation or retirement that is refused.
var ErrMasterKey = errors.New("the master's keys are unchanged")

// MasterKeys holds the master's own keys, and rotates and retires them. It is safe for any number of goroutines.
// Its changes hold Registry.deciding, so no sign-in or new token can come to need a key that is being retired.
type MasterKeys struct {
	registry *Registry
	// keyring starts with the key in force, which minions are to pin.
	keyring atomic.Pointer[crypto.Keyring]
	// inFile has the same keys in the order of the key file, newest first.
	inFile atomic.Pointer[crypto.Keyring]
}

// MasterKey is one of the master's keys, and who would be locked out without it.
type MasterKey struct {
	Finger proto.Fingerprint
	// NeededBy and Tokens are empty for the newest key.
	NeededBy []jobs.MinionID
	Tokens   int
	// Upcoming is set for a key that is newer than the one in force, since another master of the cluster lacks it.
	Upcoming bool
}

// Keyring returns the master's keys, starting with the one in force.
func (m *MasterKeys) Keyring() crypto.Keyring { return *m.keyring.Load() }

// List returns the master's keys: the one in force, and then the others, newest first.
func (m *MasterKeys) List() []MasterKey {
	ring, inFile, tokens := m.Keyring(), *m.inFile.Load(), m.registry.Tokens()
	keys := []MasterKey{{Finger: ring[0].Fingerprint()}}
	for _, identity := range ring[1:] {
		key := MasterKey{Finger: identity.Fingerprint()}
		key.Upcoming = indexOf(inFile, key.Finger) < indexOf(inFile, keys[0].Finger)
		key.NeededBy = m.registry.Fleet.PinnedTo(key.Finger)
		for _, token := range tokens {
			if token.MasterKey == key.Finger {
				key.Tokens++
			}
		}
		keys = append(keys, key)
	}
	return keys
}

// Rotate makes a new key and tells the connected minions. The others hear of it
// when they next attach, for as long as their old key is not retired. In a cluster
// they are told once every master has the new file.
func (m *MasterKeys) Rotate(user string) error {
	m.registry.deciding.Lock()
	defer m.registry.deciding.Unlock()
	if len(m.Keyring()) >= maxMasterKeys {
		return fmt.Errorf("there are already %d keys, so retire one first with `ctl key retire`; %w", maxMasterKeys,
			ErrMasterKey)
	}
	identity, err := crypto.NewIdentity()
	if err != nil {
		return err
	}
	if err := m.saveKeyring(append(crypto.Keyring{identity}, *m.inFile.Load()...)); err != nil {
		return err
	}
	m.registry.Log.Info().Stringer("finger", identity.Fingerprint()).Str("user", user).
		Msg("an operator rotated the master's key")
	return nil
}

// Retire destroys an old key. Unless forced, it refuses one that is still needed.
func (m *MasterKeys) Retire(finger proto.Fingerprint, force bool, user string) error {
	m.registry.deciding.Lock()
	defer m.registry.deciding.Unlock()
	keys := m.List()
	at := slices.IndexFunc(keys, func(key MasterKey) bool { return key.Finger == finger })
	switch {
	case at < 0:
		return fmt.Errorf("the master has no key %s; %w", finger, ErrMasterKey)
	case at == 0:
		return fmt.Errorf("that is the current key, so run `ctl key rotate` first; %w", ErrMasterKey)
	case !force && (len(keys[at].NeededBy) > 0 || keys[at].Tokens > 0):
		return fmt.Errorf("%d minions and %d join tokens still need that key: let them connect, "+
			"or add --force to lock them out; %w",
			len(keys[at].NeededBy), keys[at].Tokens, ErrMasterKey)
	}
	isRetired := func(old *crypto.Identity) bool { return old.Fingerprint() == finger }
	if err := m.saveKeyring(slices.DeleteFunc(slices.Clone(*m.inFile.Load()), isRetired)); err != nil {
		return err
	}
	m.registry.Revocations.Note(revocation.Retired(finger))
	m.registry.Log.Info().Stringer("finger", finger).Str("user", user).Msg("an operator retired a master key")
	return nil
}

func (m *MasterKeys) saveKeyring(ring crypto.Keyring) error {
	if err := keyfile.Save(m.registry.KeyFile, ring); err != nil {
		return err
	}
	return m.useKeyring(ring, m.Keyring()[0].Fingerprint())
}
