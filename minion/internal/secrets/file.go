package secrets

import (
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"

	"github.com/rs/zerolog"
	"github.com/vmihailenco/msgpack/v5"

	"brine/crypto"
	"brine/internal/platform/atomicfile"
	"brine/internal/secret"
)

const filePlace = "known secrets"

// file keeps the pillar's secrets for the next process, which may have to run jobs before it can get a pillar.
type file struct {
	path string
	key  crypto.StorageKey
	log  zerolog.Logger

	mu sync.Mutex
	// stored is the digest of what the file has.
	stored [sha256.Size]byte
}

// record is the file's content, before it is sealed.
type record struct {
	Keys secret.Keys `msgpack:"keys"`
	// Values are newest first.
	Values []string `msgpack:"values"`
}

// digest leaves out the order, which changes whenever jobs take turns with two environments.
func (r record) digest() [sha256.Size]byte {
	// Lists of strings always have a packed form.
	packed, _ := msgpack.Marshal(record{slices.Sorted(slices.Values(r.Keys)), slices.Sorted(slices.Values(r.Values))})
	return sha256.Sum256(packed)
}

// KeepIn takes up the secrets that earlier processes left at path, and keeps new ones there. It is called once,
// before the first pillar. keys count until that comes. A file that cannot be read or written is only logged.
func (k *Known) KeepIn(path string, key crypto.StorageKey, keys secret.Keys, log zerolog.Logger) {
	kept := &file{path: path, key: key, log: log}
	earlier, err := kept.read()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		log.Warn().Err(err).Str("file", path).
			Msg("cannot read the secrets of earlier pillars, so only those of the next one are masked")
	}
	kept.stored = earlier.digest()
	k.mu.Lock()
	defer k.mu.Unlock()
	k.file, k.keys = kept, slices.Concat(keys, earlier.Keys)
	k.own.add(k.keys, earlier.Values)
	k.publish()
}

func (f *file) read() (earlier record, err error) {
	data, err := os.ReadFile(f.path)
	if err == nil {
		data, err = f.key.Open(data, filePlace)
	}
	if err == nil {
		err = msgpack.Unmarshal(data, &earlier)
	}
	return earlier, err
}

// save writes the file if it is out of date, so a write that failed is tried again with the next pillar.
func (k *Known) save() {
	f := k.file
	if f == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	k.mu.Lock()
	now := record{k.keys, k.own.values}
	k.mu.Unlock()
	digest := now.digest()
	if digest == f.stored {
		return
	}
	packed, err := msgpack.Marshal(now)
	if err == nil {
		err = atomicfile.Write(f.path, f.key.Seal(packed, filePlace), 0o600)
	}
	if err != nil {
		f.log.Warn().Err(err).
			Msg("cannot store which secrets to mask; the next process will learn them from the pillar")
		return
	}
	f.stored = digest
}

// Erase removes the file, for a minion that has lost its right to the pillar. This process goes on masking.
func (k *Known) Erase() {
	f := k.file
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stored = record{}.digest()
	if err := os.Remove(f.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		f.log.Error().Err(err).Msg("cannot remove the pillar's secrets")
	}
}
