package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	bolt "go.etcd.io/bbolt"

	"brine/internal/platform/boltdb"
	"brine/jobs"
)

// Prune implements Store.
func (b *Bolt) Prune(retention Retention) (Pruned, error) {
	b.pruner.note(retention.Changed)
	return b.pruner.prune(b, retention)
}

func numberKey(number int64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(number)) }

func (b *Bolt) jobBytes() (int64, error) {
	return view(b, func(t boltTx) (int64, error) { return t.totalBytes(), nil })
}

func (t boltTx) storedJob(number []byte) (storedJob, error) {
	summary, err := t.summary(number)
	if err != nil {
		return storedJob{}, err
	}
	tally := slices.Clone(t.bucket(talliesBucket).Get(number))
	return storedJob{number: int64(binary.BigEndian.Uint64(number)), tally: tally, Summary: summary}, nil
}

func (b *Bolt) storedJob(key jobs.Key) (storedJob, error) {
	return view(b, func(t boltTx) (storedJob, error) { return t.storedJob(t.number(key)) })
}

func (b *Bolt) jobsFrom(first int64, limit int) ([]storedJob, error) {
	return view(b, func(t boltTx) (page []storedJob, err error) {
		cursor := t.bucket(talliesBucket).Cursor()
		for number, _ := cursor.Seek(numberKey(first)); number != nil && len(page) < limit; number, _ = cursor.Next() {
			job, err := t.storedJob(number)
			if err != nil {
				return nil, err
			}
			page = append(page, job)
		}
		return page, nil
	})
}

func (b *Bolt) largeResults(job int64) ([]largeResult, error) {
	return view(b, func(t boltTx) (results []largeResult, err error) {
		// Most jobs have none, and this spares them a look at every target.
		number := numberKey(job)
		if blob, _ := t.bucket(returnsBucket).Cursor().Seek(number); !bytes.HasPrefix(blob, number) {
			return nil, nil
		}
		err = t.eachTarget(number, func(minion jobs.MinionID, data []byte) error {
			record, err := t.decodeTarget(data)
			if record.Minion = minion; record.BlobSize > LargeResult {
				results = append(results, largeResult{record.Target, record.BlobSize})
			}
			return err
		})
		return results, err
	})
}

func (b *Bolt) rowsAfter(table TableName, after, before string, limit int) ([]Row, error) {
	return view(b, func(t boltTx) (rows []Row, err error) {
		end, cursor := rowKey(table, before), t.bucket(rowsBucket).Cursor()
		key, data := cursor.Seek(rowKey(table, after+"\x00"))
		for ; key != nil && bytes.Compare(key, end) < 0 && len(rows) < limit; key, data = cursor.Next() {
			row, err := t.row(table, key, data)
			if err != nil {
				return nil, err
			}
			rows = append(rows, row)
		}
		return rows, nil
	})
}

func (b *Bolt) evict(batch *Batch, victims []storedJob) (pruned []jobs.Key, err error) {
	var freed int64
	err = b.db.Write(func(tx *bolt.Tx) error {
		t := boltTx{tx, b.db}
		before := t.totalBytes()
		err := errors.Join(t.writeJobs(batch), t.writeRows(batch))
		pruned = nil
		for _, job := range victims {
			if number := numberKey(job.number); bytes.Equal(t.bucket(talliesBucket).Get(number), job.tally) {
				err = errors.Join(err, t.deleteJob(number, job.Summary))
				pruned = append(pruned, job.Job.Key)
			}
		}
		freed = before - t.totalBytes()
		return err
	})
	if err != nil {
		return nil, err
	}
	return view(b, func(t boltTx) ([]jobs.Key, error) {
		b.touched(t, freed)
		return pruned, nil
	})
}

func (t boltTx) deleteJob(number []byte, job Summary) error {
	err := errors.Join(
		t.bucket(jobsBucket).Delete(number),
		t.bucket(talliesBucket).Delete(number),
		t.bucket(unsettledBucket).Delete(number),
		t.bucket(numbersBucket).Delete([]byte(job.Job.Key.String())),
		boltdb.DeletePrefix(t.bucket(targetsBucket), number),
		boltdb.DeletePrefix(t.bucket(returnsBucket), number),
		t.addBytes(-job.Bytes),
	)
	if job.Job.IdempotencyKey != "" {
		err = errors.Join(err, t.bucket(idempotencyBucket).Delete([]byte(job.Job.IdempotencyKey)))
	}
	return err
}
