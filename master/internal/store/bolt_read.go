package store

import (
	"bytes"
	"fmt"
	"slices"

	"brine/internal/platform/boltdb"
	"brine/jobs"
)

const (
	// pageTargets and pageBytes bound one answer of Targets.
	pageTargets = 2048
	pageBytes   = 1 << 20
	// scanStride bounds the jobs that one read transaction looks at.
	scanStride = 2048
	// mappedBytes bounds how much of the large results that were read stays in resident memory.
	mappedBytes = 16 << 20
)

// touched counts bytes of the file that a transaction has read through.
func (b *Bolt) touched(t boltTx, bytes int64) {
	if b.mapped.Add(bytes) > mappedBytes {
		b.mapped.Store(0)
		t.unmapPages()
	}
}

// number returns nil for a job that is not stored.
func (t boltTx) number(key jobs.Key) []byte {
	return slices.Clone(t.bucket(numbersBucket).Get([]byte(key.String())))
}

func (t boltTx) lastJobID() jobs.ID {
	return jobs.ID(t.bucket(boltdb.MetaBucket).Get([]byte(lastIDKey)))
}

func (t boltTx) summary(number []byte) (Summary, error) {
	job, err := decode[jobs.Job](t, t.bucket(jobsBucket).Get(number))
	if err != nil {
		return Summary{}, err
	}
	tally, err := decode[Tally](t, t.bucket(talliesBucket).Get(number))
	return Summary{Job: &job, Tally: tally}, err
}

// eachTarget visits the records of a job in the order of their minions.
func (t boltTx) eachTarget(number []byte, visit func(jobs.MinionID, []byte) error) error {
	if number == nil {
		return ErrNotFound
	}
	cursor := t.bucket(targetsBucket).Cursor()
	for key, data := cursor.Seek(number); bytes.HasPrefix(key, number); key, data = cursor.Next() {
		if err := visit(jobs.MinionID(key[len(number):]), data); err != nil {
			return err
		}
	}
	return nil
}

// LastJobID implements Store.
func (b *Bolt) LastJobID() (jobs.ID, error) {
	return view(b, func(t boltTx) (jobs.ID, error) { return t.lastJobID(), nil })
}

// Job implements Store.
func (b *Bolt) Job(key jobs.Key) (Summary, error) {
	return view(b, func(t boltTx) (Summary, error) { return t.summary(t.number(key)) })
}

// JobByIdempotencyKey implements Store.
func (b *Bolt) JobByIdempotencyKey(key string) (Summary, error) {
	job, err := view(b, func(t boltTx) (Summary, error) { return t.summary(t.bucket(idempotencyBucket).Get([]byte(key))) })
	return orTombstone(b, key, job, err)
}

// Origins implements Store.
func (b *Bolt) Origins(id jobs.ID) ([]jobs.Key, error) {
	return view(b, func(t boltTx) (keys []jobs.Key, err error) {
		cursor := t.bucket(numbersBucket).Cursor()
		for text, _ := cursor.Seek([]byte(id)); bytes.HasPrefix(text, []byte(id)); text, _ = cursor.Next() {
			key, err := jobs.ParseKey(string(text))
			if err != nil {
				return nil, t.db.Damage(err)
			}
			keys = append(keys, key)
		}
		return keys, nil
	})
}

// Jobs implements Store.
func (b *Bolt) Jobs(query Query) error {
	before, err := view(b, func(t boltTx) ([]byte, error) {
		if query.Before.ID == "" {
			return bytes.Repeat([]byte{0xff}, 8), nil
		}
		if number := t.number(query.Before); number != nil {
			return number, nil
		}
		return nil, fmt.Errorf("job %s: %w", query.Before, ErrNotFound)
	})
	for err == nil && before != nil && query.Limit > 0 {
		before, err = view(b, func(t boltTx) ([]byte, error) { return t.scanBack(before, &query) })
	}
	return err
}

// scanBack counts query.Limit down. It returns the number that it stopped at, or nil at the oldest job.
func (t boltTx) scanBack(before []byte, query *Query) ([]byte, error) {
	cursor := t.bucket(talliesBucket).Cursor()
	if query.Unsettled {
		cursor = t.bucket(unsettledBucket).Cursor()
	}
	number, _ := cursor.Seek(before)
	if number == nil {
		number, _ = cursor.Last()
	} else {
		number, _ = cursor.Prev()
	}
	for seen := 1; number != nil; seen++ {
		summary, err := t.summary(number)
		if err != nil {
			return nil, err
		}
		if query.Visit(summary) {
			query.Limit--
		}
		if seen == scanStride || query.Limit == 0 {
			return slices.Clone(number), nil
		}
		number, _ = cursor.Prev()
	}
	return nil, nil
}

// Minions implements Store.
func (b *Bolt) Minions(key jobs.Key) ([]jobs.MinionID, error) {
	return view(b, func(t boltTx) (minions []jobs.MinionID, err error) {
		err = t.eachTarget(t.number(key), func(minion jobs.MinionID, _ []byte) error {
			minions = append(minions, minion)
			return nil
		})
		return minions, err
	})
}

// Targets implements Store.
func (b *Bolt) Targets(key jobs.Key, minions []jobs.MinionID) ([]Target, error) {
	return view(b, func(t boltTx) ([]Target, error) {
		number, size, bucket := t.number(key), 0, t.bucket(targetsBucket)
		minions = minions[:min(len(minions), pageTargets)]
		targets := make([]Target, 0, len(minions))
		for _, minion := range minions {
			name := targetKey(number, minion)
			record, err := t.decodeTarget(bucket.Get(name))
			if err != nil {
				return nil, err
			}
			if record.BlobSize > 0 {
				blob := boltdb.GetBlob(t.bucket(returnsBucket), name, record.BlobSize)
				if record.Return != nil && !bytes.Equal(record.Return, blobSum(blob)) {
					return nil, t.db.Damage(boltdb.ErrBadSum)
				}
				record.Return = blob
				b.touched(t, int64(record.BlobSize))
			}
			record.Job, record.Minion = key, minion
			targets = append(targets, record.Target)
			if size += len(record.Return); size > pageBytes {
				break
			}
		}
		return targets, nil
	})
}

// Delivery implements Store.
func (b *Bolt) Delivery(key jobs.Key, minion jobs.MinionID) (jobs.Delivery, error) {
	return view(b, func(t boltTx) (jobs.Delivery, error) {
		record, err := t.decodeTarget(t.bucket(targetsBucket).Get(targetKey(t.number(key), minion)))
		return record.Delivery, err
	})
}

// Deliveries implements Store.
func (b *Bolt) Deliveries(key jobs.Key) (map[jobs.MinionID]jobs.Delivery, error) {
	return view(b, func(t boltTx) (map[jobs.MinionID]jobs.Delivery, error) { return t.deliveries(t.number(key)) })
}

func (t boltTx) deliveries(number []byte) (map[jobs.MinionID]jobs.Delivery, error) {
	all := map[jobs.MinionID]jobs.Delivery{}
	return all, t.eachTarget(number, func(minion jobs.MinionID, data []byte) error {
		record, err := t.decodeTarget(data)
		all[minion] = record.Delivery
		return err
	})
}

// Unsettled implements Store.
func (b *Bolt) Unsettled() ([]OpenJob, error) {
	return view(b, func(t boltTx) (open []OpenJob, err error) {
		err = t.bucket(unsettledBucket).ForEach(func(number, _ []byte) error {
			summary, err := t.summary(number)
			if err != nil {
				return err
			}
			deliveries, err := t.deliveries(number)
			open = append(open, OpenJob{Job: summary.Job, Deliveries: deliveries})
			return err
		})
		return open, err
	})
}
