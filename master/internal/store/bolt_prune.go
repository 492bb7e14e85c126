package store

import (
	"errors"
	"slices"

	bolt "go.etcd.io/bbolt"

	"brine/internal/boltdb"
	"brine/jobs"
)

// pruneBytes bounds the work of one Prune, since other writes wait for it.
const pruneBytes = 2 << 20

type victim struct {
	number []byte
	Summary
}

// Prune implements Store.
func (b *Bolt) Prune(retention Retention) ([]jobs.Key, error) {
	// Looking first saves a flush to disk when there is nothing to do.
	victims, err := view(b, func(t boltTx) ([]victim, error) { return t.chooseVictims(retention) })
	if err != nil || len(victims) == 0 {
		return nil, err
	}
	var pruned []jobs.Key
	err = b.db.Write(func(tx *bolt.Tx) error {
		t := boltTx{tx, b.db}
		victims, err := t.chooseVictims(retention)
		pruned = nil
		for _, job := range victims {
			err = errors.Join(err, t.deleteJob(job))
			pruned = append(pruned, job.Job.Key)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return pruned, nil
}

func (t boltTx) chooseVictims(retention Retention) ([]victim, error) {
	var victims []victim
	total, freed := t.totalBytes(), int64(0)
	cursor := t.bucket(talliesBucket).Cursor()
	for number, _ := cursor.First(); number != nil && freed < pruneBytes; number, _ = cursor.Next() {
		summary, err := t.summary(number)
		if err != nil {
			return nil, err
		}
		prune, more := retention.judge(summary, total-freed)
		if !more {
			break
		}
		if prune {
			victims = append(victims, victim{slices.Clone(number), summary})
			freed += summary.Bytes
		}
	}
	return victims, nil
}

func (t boltTx) deleteJob(job victim) error {
	err := errors.Join(
		t.bucket(jobsBucket).Delete(job.number),
		t.bucket(talliesBucket).Delete(job.number),
		t.bucket(unsettledBucket).Delete(job.number),
		t.bucket(numbersBucket).Delete([]byte(job.Job.Key.String())),
		boltdb.DeletePrefix(t.bucket(targetsBucket), job.number),
		boltdb.DeletePrefix(t.bucket(returnsBucket), job.number),
		t.addBytes(-job.Bytes),
	)
	if job.Job.IdempotencyKey != "" {
		err = errors.Join(err, t.bucket(idempotencyBucket).Delete([]byte(job.Job.IdempotencyKey)))
	}
	return err
}
