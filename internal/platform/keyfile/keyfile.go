// Package keyfile keeps a daemon's private keys on disk.
package keyfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"brine/crypto"
	"brine/internal/platform/atomicfile"
)

// Load reads the keys at path.
func Load(path string) (crypto.Keyring, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	ring, err := crypto.ParseKeyring(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w: restore the file from a backup, "+
			"or delete it to start with a new key that must be trusted anew", path, err)
	}
	return ring, nil
}

// LoadOrCreate is Load, but makes a first key if there is no file. The caller
// holds the lock on the state folder.
func LoadOrCreate(path string) (crypto.Keyring, error) {
	ring, err := Load(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return ring, err
	}
	identity, err := crypto.NewIdentity()
	if err != nil {
		return nil, err
	}
	ring = crypto.Keyring{identity}
	return ring, Save(path, ring)
}

// Save replaces the file at path.
func Save(path string, ring crypto.Keyring) error {
	data, err := ring.Marshal()
	if err != nil {
		return err
	}
	return atomicfile.Write(path, data, 0o600)
}
