package repos

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"brine/minion/internal/system/keyring"
	"brine/minion/internal/system/safefs"
)

// apt trusts the keys in these for every entry that has no signed-by.
const (
	trustedFile   = "/etc/apt/trusted.gpg"
	trustedFolder = "/etc/apt/trusted.gpg.d"
)

// Keys returns the keys in the file ring. If that is "", it returns those that apt trusts for every repository.
func (a Apt) Keys(ctx context.Context, ring string) (all []keyring.Key, err error) {
	paths := []string{a.Root + ring}
	if ring == "" {
		if paths, err = a.trustedFiles(); err != nil {
			return nil, err
		}
	}
	for _, path := range paths {
		keys, err := readKeyring(ctx, path)
		if err != nil {
			return nil, err
		}
		all = append(all, keys...)
	}
	return all, nil
}

// SetKeys replaces the content of the file ring.
func (a Apt) SetKeys(ctx context.Context, ring string, keys []keyring.Key) error {
	return writeKeyring(ctx, a.Root+ring, keys)
}

// Trust makes apt trust the keys for every repository. Each gets a file of its own.
func (a Apt) Trust(ctx context.Context, keys []keyring.Key) error {
	for _, key := range keys {
		if err := a.SetKeys(ctx, trustedFolder+"/brine-"+key.Fingerprint+".gpg", []keyring.Key{key}); err != nil {
			return err
		}
	}
	return nil
}

// Distrust removes the keys with these ids from those that apt trusts for every repository.
func (a Apt) Distrust(ctx context.Context, ids []string) error {
	paths, err := a.trustedFiles()
	if err != nil {
		return err
	}
	for _, path := range paths {
		keys, err := readKeyring(ctx, path)
		kept := slices.DeleteFunc(slices.Clone(keys), func(key keyring.Key) bool {
			return slices.ContainsFunc(ids, key.Is)
		})
		if len(kept) < len(keys) {
			err = writeKeyring(ctx, path, kept)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a Apt) trustedFiles() ([]string, error) {
	paths, err := filesIn(a.Root+trustedFolder, ".gpg", ".asc")
	return append(paths, a.Root+trustedFile), err
}

// readKeyring treats a file that is missing or malformed as empty, as apt does.
func readKeyring(ctx context.Context, path string) ([]keyring.Key, error) {
	data, err := safefs.Read(ctx, path, keyring.MaxSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read a keyring: %w", err)
	}
	keys, _ := keyring.Parse([]byte(data))
	return keys, nil
}

// writeKeyring chooses the format by the file's extension, as apt does. Without keys it removes the file.
func writeKeyring(ctx context.Context, file string, keys []keyring.Key) error {
	switch {
	case len(keys) == 0:
		return os.Remove(file)
	case path.Ext(file) == ".asc":
		return safefs.WriteConfig(ctx, file, keyring.Armor(keys))
	default:
		return safefs.WriteConfig(ctx, file, string(keyring.Join(keys)))
	}
}
