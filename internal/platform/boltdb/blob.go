package boltdb

import (
	"bytes"
	"encoding/binary"
	"slices"

	bolt "go.etcd.io/bbolt"
)

// blobPiece bounds one stored value. bbolt rewrites a whole value whenever a
// neighbour on its page changes, and needs one free run of pages to hold it.
const blobPiece = 32<<10 - 512

// PutBlob stores data of any size in pieces, under a name that has no blob yet.
// No name may be another's with a zero byte and more after it.
func PutBlob(bucket *bolt.Bucket, name, data []byte) error {
	index := uint32(0)
	for piece := range slices.Chunk(data, blobPiece) {
		if err := bucket.Put(binary.BigEndian.AppendUint32(blobPrefix(name), index), piece); err != nil {
			return err
		}
		index++
	}
	return nil
}

// GetBlob returns a copy of a blob whose size is expected to be size.
func GetBlob(bucket *bolt.Bucket, name []byte, size int) []byte {
	data := make([]byte, 0, size)
	prefix, cursor := blobPrefix(name), bucket.Cursor()
	for key, piece := cursor.Seek(prefix); bytes.HasPrefix(key, prefix); key, piece = cursor.Next() {
		data = append(data, piece...)
	}
	return data
}

// DeleteBlob removes a blob, if there is one.
func DeleteBlob(bucket *bolt.Bucket, name []byte) error {
	return DeletePrefix(bucket, blobPrefix(name))
}

// DeletePrefix removes every key that begins with prefix.
func DeletePrefix(bucket *bolt.Bucket, prefix []byte) error {
	// A cursor skips a key after a deletion, so collect them first.
	var keys [][]byte
	cursor := bucket.Cursor()
	for key, _ := cursor.Seek(prefix); bytes.HasPrefix(key, prefix); key, _ = cursor.Next() {
		keys = append(keys, key)
	}
	for _, key := range slices.Backward(keys) {
		if err := bucket.Delete(key); err != nil {
			return err
		}
	}
	return nil
}

func blobPrefix(name []byte) []byte { return slices.Concat(name, []byte{0}) }
