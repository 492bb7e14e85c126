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

// checkHeaders finds the damage that bbolt passes over. Its commits write the two headers in
// turn, and if the newer is bad it takes the older, and so undoes a commit without a word.
// A header lies within one sector, so a crash cannot tear it.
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
