package boltdb

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"os"
)

// Each of bbolt's first two pages has a header after the page's own, and then its FNV-1a hash.
const (
	headerAt   = 16
	headerSize = 56
)

// checkHeaders detects damage that bbolt ignores. Commits write the two headers alternately. If the newer one is
// corrupt, bbolt uses the older one, which silently undoes a commit. A header lies within one sector, so a crash
// cannot leave it half written.
func (db *DB) checkHeaders() error {
	file, err := os.Open(db.path)
	if err != nil {
		return err
	}
	defer file.Close()
	for page := range 2 {
		var header [headerSize + 8]byte
		if _, err := file.ReadAt(header[:], int64(page*db.bolt.Info().PageSize+headerAt)); err != nil {
			return db.Damage(err)
		}
		hash := fnv.New64a()
		hash.Write(header[:headerSize])
		if hash.Sum64() != binary.NativeEndian.Uint64(header[headerSize:]) {
			return db.Damage(fmt.Errorf("header %d of 2 fails its checksum, so the last commit may be missing", page+1))
		}
	}
	return nil
}
