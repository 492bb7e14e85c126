package store

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	bolt "go.etcd.io/bbolt"

	"brine/internal/platform/boltdb"
	"brine/jobs"
)

const (
	// inlineReturn is the largest return value that is kept in its target's record.
	inlineReturn = 1 << 10
	// entryOverhead is bbolt's own cost for each key, and the room that a target's
	// record leaves on its page when a short result replaces it.
	entryOverhead = 64
	// appendFill suits tables whose keys only grow: bbolt's default leaves pages half empty.
	appendFill = 0.95
)

// tallyChange is a job's tally during one transaction.
type tallyChange struct {
	number []byte
	Tally
	before Tally
}

func targetKey(number []byte, minion jobs.MinionID) []byte {
	return append(slices.Clip(number), minion...)
}

func (t boltTx) writeJobs(batch *Batch) error {
	for _, name := range []string{jobsBucket, talliesBucket, numbersBucket, targetsBucket, returnsBucket} {
		t.bucket(name).FillPercent = appendFill
	}
	changes := map[jobs.Key]*tallyChange{}
	for _, job := range batch.Jobs {
		change, err := t.writeJob(job)
		if err != nil {
			return err
		}
		changes[job.Key] = change
	}
	// bbolt splits a page only at commit, so inserting out of order costs quadratic time.
	order := make([]*Target, len(batch.Targets))
	for i := range order {
		order[i] = &batch.Targets[i]
	}
	slices.SortStableFunc(order, func(a, b *Target) int {
		return cmp.Or(cmp.Compare(a.Job.ID, b.Job.ID), cmp.Compare(a.Minion, b.Minion))
	})
	targets := t.bucket(targetsBucket)
	for _, target := range order {
		change := changes[target.Job]
		if change == nil {
			number := t.number(target.Job)
			tally, err := decode[Tally](t, t.bucket(talliesBucket).Get(number))
			if err != nil {
				return fmt.Errorf("job %s: %w", target.Job, err)
			}
			change = &tallyChange{number: number, Tally: tally, before: tally}
			changes[target.Job] = change
		}
		if err := t.writeTarget(targets, change, target); err != nil {
			return err
		}
	}
	for key, change := range changes {
		change.Changed = batch.changed(key.String())
		if err := t.writeTally(change); err != nil {
			return err
		}
	}
	if batch.copied != nil && batch.copied.lastID > t.lastJobID() {
		return t.bucket(boltdb.MetaBucket).Put([]byte(lastIDKey), []byte(batch.copied.lastID))
	}
	return nil
}

func (t boltTx) writeJob(job *jobs.Job) (*tallyChange, error) {
	if t.number(job.Key) != nil {
		return nil, fmt.Errorf("job %s is already stored", job.Key)
	}
	sequence, err := t.bucket(jobsBucket).NextSequence()
	if err != nil {
		return nil, err
	}
	number := binary.BigEndian.AppendUint64(nil, sequence)
	size, err := put(t.bucket(jobsBucket), number, job)
	err = errors.Join(err, t.bucket(numbersBucket).Put([]byte(job.Key.String()), number))
	if job.IdempotencyKey != "" {
		err = errors.Join(err, t.bucket(idempotencyBucket).Put([]byte(job.IdempotencyKey), number))
	}
	if job.Key.Origin == "" && job.Key.ID > t.lastJobID() {
		err = errors.Join(err, t.bucket(boltdb.MetaBucket).Put([]byte(lastIDKey), []byte(job.Key.ID)))
	}
	const indexes = 256
	return &tallyChange{number: number, Tally: Tally{Bytes: int64(size + indexes)}}, err
}

func (t boltTx) writeTarget(targets *bolt.Bucket, change *tallyChange, target *Target) error {
	key := targetKey(change.number, target.Minion)
	if data := targets.Get(key); data != nil {
		old, err := t.decodeTarget(data)
		if err == nil && old.BlobSize > 0 {
			err = boltdb.DeleteBlob(t.bucket(returnsBucket), key)
		}
		if err != nil {
			return err
		}
		change.count(old.Delivery, -1)
		change.Bytes -= int64(len(key) + len(data) + old.BlobSize + entryOverhead)
	}
	record := targetRecord{Target: *target}
	if len(target.Return) > inlineReturn {
		record.Return, record.BlobSize = blobSum(target.Return), len(target.Return)
		if err := boltdb.PutBlob(t.bucket(returnsBucket), key, target.Return); err != nil {
			return err
		}
	}
	data := record.encodeWithSum()
	change.count(target.Delivery, +1)
	change.Bytes += int64(len(key) + len(data) + record.BlobSize + entryOverhead)
	return targets.Put(key, data)
}

func (t boltTx) writeTally(change *tallyChange) error {
	_, err := put(t.bucket(talliesBucket), change.number, &change.Tally)
	switch was, is := change.before.Unsettled > 0, change.Unsettled > 0; {
	case is && !was:
		err = errors.Join(err, t.bucket(unsettledBucket).Put(change.number, []byte{}))
	case was && !is:
		err = errors.Join(err, t.bucket(unsettledBucket).Delete(change.number))
	}
	return errors.Join(err, t.addBytes(change.Bytes-change.before.Bytes))
}
