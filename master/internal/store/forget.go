package store

import (
	"errors"

	bolt "go.etcd.io/bbolt"

	"brine/jobs"
)

// Forget implements Store.
func (b *Bolt) Forget(keys []jobs.Key) error {
	return b.db.Write(func(tx *bolt.Tx) error {
		t := boltTx{tx, b.db}
		for _, key := range keys {
			number := t.number(key)
			summary, err := t.summary(number)
			if err == nil && summary.Unsettled == 0 {
				err = t.deleteJob(number, summary)
			}
			if err != nil && !errors.Is(err, ErrNotFound) {
				return err
			}
		}
		return nil
	})
}

// Forget implements Store.
func (p *Postgres) Forget(keys []jobs.Key) error {
	names := make([][]byte, len(keys))
	for i, key := range keys {
		names[i] = nameOf(key)
	}
	return p.write(func(s *session) error {
		var found, settled []storedJob
		s.jobs(&found, `name = ANY ($1)`, names)
		if err := s.flush(); err != nil {
			return err
		}
		for _, job := range found {
			if job.Unsettled == 0 {
				settled = append(settled, job)
			}
		}
		if settled == nil {
			return nil
		}
		_, err := s.deleteJobs(settled)
		return err
	})
}
