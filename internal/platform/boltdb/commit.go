package boltdb

import (
	bolt "go.etcd.io/bbolt"
)

type write struct {
	apply func(*bolt.Tx) error
	err   error
}

// Write applies a change and returns once it is on disk. Changes that arrive during a flush share the next one, which
// begins at once, whereas bbolt's Batch delays even a single write. apply may be called more than once.
func (db *DB) Write(apply func(*bolt.Tx) error) error {
	mine := &write{apply: apply}
	db.writes.Commit(mine, db.flush)
	return mine.err
}

func (db *DB) flush(group []*write) {
	err := db.guarded(func() error {
		return db.bolt.Update(func(tx *bolt.Tx) error {
			for _, member := range group {
				if err := member.apply(tx); err != nil {
					return err
				}
			}
			return nil
		})
	})
	if err != nil && len(group) > 1 {
		// One change that is wrong, or too large for the disk, must not fail the others.
		db.flush(group[:len(group)/2])
		db.flush(group[len(group)/2:])
		return
	}
	for _, member := range group {
		member.err = err
	}
}
