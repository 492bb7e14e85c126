package pkgrepo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"brine/internal/value"
	"brine/minion/internal/system/keyring"
	"brine/minion/internal/system/safefs"
)

const (
	// apt trusts the keys in these for every entry that has no signed-by.
	trustedFile   = "/etc/apt/trusted.gpg"
	trustedFolder = "/etc/apt/trusted.gpg.d"
	// maxKeyringSize is above that of Debian's archive keyrings together.
	maxKeyringSize = 16 << 20
)

// keepKey gives the entry's keyring the state's keys. A key that comes from the network and has no id to be
// checked by is fetched only for an entry that changes or a keyring that is missing, so its server is trusted seldom.
func (r *request) keepKey(ctx context.Context, wanted entry, isNew bool) error {
	ids, err := r.keyIDs()
	if err != nil {
		return err
	}
	if given, err := r.checkKeyArguments(ids); err != nil || !given {
		return err
	}
	ring := wanted.option("signed-by")
	if !path.IsAbs(ring) || strings.Contains(ring, ",") {
		if ring = ""; !r.call.Bool("aptkey") {
			return errors.New("with aptkey: False the key needs a file of its own; add [signed-by=/etc/apt/keyrings/NAME.gpg] to the entry")
		}
	}
	held, err := r.heldKeys(ctx, ring)
	if err != nil {
		return err
	}
	byID := len(ids) > 0
	ids = slices.DeleteFunc(ids, func(id string) bool {
		return slices.ContainsFunc(held, func(key keyring.Key) bool { return key.Has(id) })
	})
	remote := isRemote(r.call.Text("key_url"))
	switch {
	case byID && len(ids) == 0, remote && !isNew && (ring == "" || len(held) > 0):
		return nil
	case (byID || remote) && r.call.Test:
		r.changes.Set("key", value.Text("would be fetched"))
		return nil
	}
	keys, err := r.fetchKeys(ctx, ids)
	if errors.Is(err, fs.ErrNotExist) && r.call.Test && path.IsAbs(strings.TrimPrefix(r.call.Text("key_url"), "file://")) {
		r.changes.Set("key", value.Text("would be read, if an earlier state makes its file"))
		return nil
	} else if err != nil {
		return err
	}
	missing := slices.DeleteFunc(slices.Clone(keys), func(key keyring.Key) bool { return slices.ContainsFunc(held, key.Equal) })
	if len(missing) == 0 {
		return nil
	}
	if byID {
		keys = append(held, keys...)
	}
	if err := r.trust(ctx, ring, keys, missing); err != nil {
		return err
	}
	var fingerprints []string
	for _, key := range missing {
		fingerprints = append(fingerprints, key.Fingerprint)
	}
	r.changes.Set("key", value.Text(strings.Join(fingerprints, ", ")))
	return nil
}

// trust makes all the keys the entry's keyring or, if it has none, gives each missing one a trusted file.
func (r *request) trust(ctx context.Context, ring string, all, missing []keyring.Key) error {
	if ring != "" {
		return r.writeKeyring(ctx, r.root+ring, all)
	}
	for _, key := range missing {
		if err := r.writeKeyring(ctx, r.root+trustedFolder+"/brine-"+key.Fingerprint+".gpg", []keyring.Key{key}); err != nil {
			return err
		}
	}
	return nil
}

// writeKeyring goes by the file's extension, as apt does. Without keys it removes the file.
func (r *request) writeKeyring(ctx context.Context, file string, keys []keyring.Key) error {
	switch {
	case r.call.Test:
		return nil
	case len(keys) == 0:
		return os.Remove(file)
	case path.Ext(file) == ".asc":
		return safefs.WriteConfig(ctx, file, keyring.Armor(keys))
	default:
		return safefs.WriteConfig(ctx, file, string(keyring.Join(keys)))
	}
}

func (r *request) trustedFiles() ([]string, error) {
	paths, err := filesIn(r.root+trustedFolder, ".gpg", ".asc")
	return append(paths, r.root+trustedFile), err
}

// heldKeys returns the keys of a keyring, or without one those that apt trusts.
func (r *request) heldKeys(ctx context.Context, ring string) (held []keyring.Key, err error) {
	paths := []string{r.root + ring}
	if ring == "" {
		if paths, err = r.trustedFiles(); err != nil {
			return nil, err
		}
	}
	for _, path := range paths {
		keys, err := readKeyring(ctx, path)
		if err != nil {
			return nil, err
		}
		held = append(held, keys...)
	}
	return held, nil
}

// readKeyring finds no keys in a file that is missing or is no keyring, as apt would not.
func readKeyring(ctx context.Context, path string) ([]keyring.Key, error) {
	data, err := safefs.Read(ctx, path, maxKeyringSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read a keyring: %w", err)
	}
	keys, _ := keyring.Parse([]byte(data))
	return keys, nil
}

// distrust takes keys out of the files that apt trusts.
func (r *request) distrust(ctx context.Context, ids []string) error {
	paths, err := r.trustedFiles()
	if err != nil || len(ids) == 0 {
		return err
	}
	for _, path := range paths {
		keys, err := readKeyring(ctx, path)
		if err != nil {
			return err
		}
		kept := slices.DeleteFunc(slices.Clone(keys), func(key keyring.Key) bool { return slices.ContainsFunc(ids, key.Is) })
		if len(kept) == len(keys) {
			continue
		}
		if err := r.writeKeyring(ctx, path, kept); err != nil {
			return err
		}
		r.changes.Set("keyid", value.Text(strings.Join(ids, ", ")))
	}
	return nil
}
