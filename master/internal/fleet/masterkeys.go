package fleet

import (
	"errors"
	"fmt"
	"slices"

	"brine/crypto"
	"brine/internal/platform/keyfile"
	"brine/jobs"
	"brine/master/internal/revocation"
	"brine/master/internal/store"
	"brine/proto"
)

// maxMasterKeys caps the keys that a master keeps at once.
const maxMasterKeys = 32

// ErrMasterKey is wrapped by the errors of a rotation or retirement that is refused.
var ErrMasterKey = errors.New("the master's keys are unchanged")

// MasterKey is one of the master's keys, and who would be locked out without it.
type MasterKey struct {
	Finger proto.Fingerprint
	// NeededBy and Tokens are empty for the newest key.
	NeededBy []jobs.MinionID
	Tokens   int
	// Upcoming is set for a key that is newer than the one in force, since another master of the cluster lacks it.
	Upcoming bool
}

// Keyring returns the master's keys. It implements part of transport.Authority.
func (f *Fleet) Keyring() crypto.Keyring { return *f.keyring.Load() }

// MasterKeys lists the master's keys: the one in force, and then the others, newest first.
func (f *Fleet) MasterKeys() []MasterKey {
	ring, filed, tokens := f.Keyring(), *f.filed.Load(), f.Tokens()
	keys := []MasterKey{{Finger: ring[0].Fingerprint()}}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, identity := range ring[1:] {
		key := MasterKey{Finger: identity.Fingerprint()}
		key.Upcoming = indexOf(filed, key.Finger) < indexOf(filed, keys[0].Finger)
		for id, m := range f.members {
			if m.key.State != store.Rejected && m.pinned() == key.Finger {
				key.NeededBy = append(key.NeededBy, id)
			}
		}
		slices.Sort(key.NeededBy)
		for _, token := range tokens {
			if token.MasterKey == key.Finger {
				key.Tokens++
			}
		}
		keys = append(keys, key)
	}
	return keys
}

func (m *member) pinned() proto.Fingerprint {
	if m.known.MasterKey.IsZero() {
		return m.key.Claim.MasterKey
	}
	return m.known.MasterKey
}

// Rotate makes a new key and tells the connected minions. The others hear of it
// when they next attach, for as long as their old key is not retired. In a cluster
// they are told once every master has the new file.
func (f *Fleet) Rotate(user string) error {
	f.deciding.Lock()
	defer f.deciding.Unlock()
	if len(f.Keyring()) >= maxMasterKeys {
		return fmt.Errorf("there are already %d keys, so retire one first with `ctl key retire`; %w", maxMasterKeys, ErrMasterKey)
	}
	identity, err := crypto.NewIdentity()
	if err != nil {
		return err
	}
	if err := f.saveKeyring(append(crypto.Keyring{identity}, *f.filed.Load()...)); err != nil {
		return err
	}
	f.Log.Info().Stringer("finger", identity.Fingerprint()).Str("user", user).Msg("an operator rotated the master's key")
	return nil
}

// Retire destroys an old key. Unless forced, it refuses one that is still needed.
func (f *Fleet) Retire(finger proto.Fingerprint, force bool, user string) error {
	f.deciding.Lock()
	defer f.deciding.Unlock()
	keys := f.MasterKeys()
	at := slices.IndexFunc(keys, func(key MasterKey) bool { return key.Finger == finger })
	switch {
	case at < 0:
		return fmt.Errorf("the master has no key %s; %w", finger, ErrMasterKey)
	case at == 0:
		return fmt.Errorf("that is the current key, so run `ctl key rotate` first; %w", ErrMasterKey)
	case !force && (len(keys[at].NeededBy) > 0 || keys[at].Tokens > 0):
		return fmt.Errorf("%d minions and %d join tokens still need that key: let them connect, or add --force to lock them out; %w",
			len(keys[at].NeededBy), keys[at].Tokens, ErrMasterKey)
	}
	if err := f.saveKeyring(slices.DeleteFunc(slices.Clone(*f.filed.Load()), func(old *crypto.Identity) bool { return old.Fingerprint() == finger })); err != nil {
		return err
	}
	f.Revocations.Note(revocation.Retired(finger))
	f.Log.Info().Stringer("finger", finger).Str("user", user).Msg("an operator retired a master key")
	return nil
}

func (f *Fleet) saveKeyring(ring crypto.Keyring) error {
	if err := keyfile.Save(f.KeyFile, ring); err != nil {
		return err
	}
	return f.useKeyring(ring, f.Keyring()[0].Fingerprint())
}
