package boltdb

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
)

// bbolt verifies only its headers, so it would not notice a corrupt value. Each value is therefore followed by
// sumMark and its CRC-32. MessagePack decoders stop before those bytes.
const (
	sumMark = "\xc1sum"
	sumSize = len(sumMark) + crc32.Size
)

// ErrBadSum is the cause of the damage when a value has changed on the disk.
var ErrBadSum = errors.New("a stored value fails its checksum")

// WithSum returns a copy of a value that Checked can verify.
func WithSum(value []byte) []byte {
	summed := append(append(make([]byte, 0, len(value)+sumSize), value...), sumMark...)
	return binary.BigEndian.AppendUint32(summed, crc32.ChecksumIEEE(value))
}

// Checked returns the value that was given to WithSum. One that was stored without a sum is returned as it is.
func (db *DB) Checked(stored []byte) ([]byte, error) {
	end := len(stored) - sumSize
	if end < 0 || !bytes.HasPrefix(stored[end:], []byte(sumMark)) {
		return stored, nil
	}
	if crc32.ChecksumIEEE(stored[:end]) != binary.BigEndian.Uint32(stored[end+len(sumMark):]) {
		return nil, db.Damage(ErrBadSum)
	}
	return stored[:end], nil
}
