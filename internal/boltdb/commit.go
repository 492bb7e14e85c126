package boltdb

import (
	"errors"

	bolt "go.etcd.io/bbolt"
)

type write struct {
	apply func(*bolt.Tx) error
	done  chan error
}

// errLead tells a waiting writer that it is to flush the next group.
var errLead = errors.New("lead the next flush")

// Write applies a change and returns once it is on disk. Changes that arrive
// during a flush share the next one, which begins at once; bbolt's own Batch
// would make a lone write wait for company. apply may be called again.
func (db *DB) Write(apply func(*bolt.Tx) error) error {
	mine := &write{apply: apply, done: make(chan error, 1)}
	db.mu.Lock()
	db.waiting = append(db.waiting, mine)
	follow := db.flushing
	db.flushing = true
	db.mu.Unlock()

	if follow {
		if err := <-mine.done; !errors.Is(err, errLead) {
			return err
		}
	}
	db.mu.Lock()
	group := db.waiting
	db.waiting = nil
	db.mu.Unlock()

	db.flush(group)

	db.mu.Lock()
	if db.flushing = len(db.waiting) > 0; db.flushing {
		db.waiting[0].done <- errLead
	}
	db.mu.Unlock()
	return <-mine.done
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
		member.done <- err
	}
}
