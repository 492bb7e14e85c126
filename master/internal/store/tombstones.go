package store

import (
	"errors"
	"hash/fnv"
	"slices"
	"strings"
	"time"

	"brine/jobs"
)

// The tables of what outlives a pruned job.
const (
	// prunedJobs has the tombstones by the job's id, and so from the oldest.
	prunedJobs TableName = "pruned_jobs"
	// prunedKeys has a job's id for its idempotency key.
	prunedKeys TableName = "pruned_keys"
	// prunedOwn has, under OwnedBy, the hashes of the ids of a minion's last pruned local jobs.
	prunedOwn TableName = "pruned_own"
)

const (
	// KeepTombstones is how long after its last change, or its time for delivery, a pruned job is still known.
	KeepTombstones = jobs.RepeatWindow
	// maxLocalHashes is as many results as a minion can have on their way.
	maxLocalHashes = 256
	// retriedSuffix, after the id of a first job, names the Tombstone of its newest retry that was pruned.
	retriedSuffix = "/retried"
)

// Tombstone is what is left of a pruned job. It keeps the job from running again, and its results from being stored
// again.
type Tombstone struct {
	Job            jobs.ID   `msgpack:"job"`
	User           string    `msgpack:"user,omitempty"`
	Account        string    `msgpack:"account,omitempty"`
	IdempotencyKey string    `msgpack:"key,omitempty"`
	Until          time.Time `msgpack:"until"`
	// Unanswered has the hashes of the ids of the targets that may still answer. Targets has those of all the targets
	// of a relayed job. Both are sorted.
	Unanswered []uint64 `msgpack:"unanswered,omitempty"`
	Targets    []uint64 `msgpack:"targets,omitempty"`
}

func hashOf[ID ~string](id ID) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(id))
	return hash.Sum64()
}

// Had reports whether a minion was a target of a relayed job. It is false for a nil Tombstone.
func (r *Tombstone) Had(minion jobs.MinionID) (had bool) {
	if r != nil {
		_, had = slices.BinarySearch(r.Targets, hashOf(minion))
	}
	return had
}

func tombstonesIn(s Store) Table[Tombstone] { return Table[Tombstone]{Store: s, Name: prunedJobs} }

// TombstoneOf returns what is left of the last pruned job with an idempotency key, or nil.
func TombstoneOf(s Store, idempotencyKey string) (*Tombstone, error) {
	id, err := s.Row(prunedKeys, idempotencyKey)
	var tombstone Tombstone
	if err == nil {
		tombstone, err = tombstonesIn(s).Get(string(id))
	}
	if err != nil {
		return nil, unlessMissing(err)
	}
	return &tombstone, nil
}

// orTombstone falls back on a job's tombstone, if the look-up by its idempotency key found no job.
func orTombstone(s Store, key string, job Summary, err error) (Summary, error) {
	if !errors.Is(err, ErrNotFound) {
		return job, err
	}
	tombstone, tombstoneErr := TombstoneOf(s, key)
	if tombstoneErr != nil {
		return job, tombstoneErr
	} else if tombstone == nil {
		return job, err
	}
	known := &jobs.Job{
		Key: jobs.Key{ID: tombstone.Job}, User: tombstone.User, Account: tombstone.Account, IdempotencyKey: key,
	}
	return Summary{Job: known, Pruned: true}, nil
}

// HadResult reports whether a minion's result was stored, and has since been pruned with its job.
func HadResult(s Store, job jobs.Key, minion jobs.MinionID) (bool, error) {
	if job.Origin != "" {
		hashes, err := Table[[]uint64]{Store: s, Name: prunedOwn}.Get(OwnedBy(minion))
		return slices.Contains(hashes, hashOf(job.ID)), unlessMissing(err)
	}
	tombstone, err := tombstonesIn(s).Get(string(job.ID))
	_, unanswered := slices.BinarySearch(tombstone.Unanswered, hashOf(minion))
	return err == nil && !unanswered, unlessMissing(err)
}

// PrunedRetry returns the id of the newest retry of a first job that has been pruned, or "".
func PrunedRetry(s Store, first jobs.ID) (jobs.ID, error) {
	tombstone, err := tombstonesIn(s).Get(string(first) + retriedSuffix)
	return tombstone.Job, unlessMissing(err)
}

func unlessMissing(err error) error {
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

// addTombstones adds the tombstones of the victims to the batch.
func (r *pruning) addTombstones() error {
	own, retried := map[jobs.MinionID][]uint64{}, map[jobs.ID]jobs.ID{}
	for _, job := range r.victims {
		key := job.Job.Key
		if key.Origin != "" {
			own[key.Origin] = append(own[key.Origin], hashOf(key.ID))
			continue
		}
		if first := job.Job.Retries; first != "" {
			retried[first] = max(retried[first], key.ID)
		}
		if err := r.addTombstone(job); err != nil {
			return err
		}
	}
	table := Table[[]uint64]{Store: r.from, Name: prunedOwn}
	for minion, added := range own {
		hashes, err := table.Get(OwnedBy(minion))
		if unlessMissing(err) != nil {
			return err
		}
		hashes = append(hashes, added...)
		r.batch.Rows = append(r.batch.Rows, table.Put(OwnedBy(minion), new(hashes[max(len(hashes)-maxLocalHashes, 0):])))
	}
	for first, newest := range retried {
		earlier, err := PrunedRetry(r.from, first)
		if err != nil {
			return err
		}
		tombstone := &Tombstone{Job: max(earlier, newest), Until: r.now.Add(jobs.MaxWait)}
		r.batch.Rows = append(r.batch.Rows, tombstonesIn(r.from).Put(string(first)+retriedSuffix, tombstone))
	}
	return nil
}

func (r *pruning) addTombstone(stored storedJob) error {
	job, last := stored.Job, stored.Changed
	if window := job.Created.Add(job.Window()); window.After(last) {
		last = window
	}
	tombstone := &Tombstone{
		Job: job.Key.ID, User: job.User, Account: job.Account, IdempotencyKey: job.IdempotencyKey,
		Until: last.Add(KeepTombstones),
	}
	if tombstone.Until.Before(r.now) {
		return nil
	}
	relayed := r.Relayed != nil && r.Relayed(job)
	if relayed {
		// Each batch of a rollout at the upper master may have been stored and pruned by itself.
		earlier, err := TombstoneOf(r.from, job.IdempotencyKey)
		if err != nil {
			return err
		} else if earlier != nil {
			tombstone.Targets, tombstone.Unanswered = earlier.Targets, earlier.Unanswered
		}
	}
	if relayed || stored.States[jobs.Lost]+stored.Unsettled > 0 {
		deliveries, err := r.from.Deliveries(job.Key)
		if unlessMissing(err) != nil {
			return err
		}
		for id, delivery := range deliveries {
			if relayed {
				tombstone.Targets = append(tombstone.Targets, hashOf(id))
			}
			if delivery.TakesResult() || delivery.Unsettled() {
				tombstone.Unanswered = append(tombstone.Unanswered, hashOf(id))
			}
		}
		slices.Sort(tombstone.Unanswered)
		slices.Sort(tombstone.Targets)
		tombstone.Targets = slices.Compact(tombstone.Targets)
	}
	r.batch.Rows = append(r.batch.Rows, tombstonesIn(r.from).Put(string(job.Key.ID), tombstone))
	if job.IdempotencyKey != "" {
		r.batch.Rows = append(r.batch.Rows, Row{Table: prunedKeys, Key: job.IdempotencyKey, Data: []byte(job.Key.ID)})
	}
	return nil
}

// sweepTombstones deletes some of the tombstones that have expired.
func (r *pruning) sweepTombstones() error {
	table, young := tombstonesIn(r.from), string(jobs.NextID("", r.now.Add(-KeepTombstones)))
	rows, err := r.from.rowsAfter(prunedJobs, r.swept, young, pruneItems)
	if err != nil {
		return err
	}
	if r.swept = ""; len(rows) == pruneItems {
		r.swept, r.more = rows[len(rows)-1].Key, true
	}
	for _, row := range rows {
		tombstone, err := table.decode(row)
		if err != nil {
			return err
		}
		if tombstone.Until.After(r.now) {
			continue
		}
		if first, marksRetry := strings.CutSuffix(row.Key, retriedSuffix); marksRetry {
			if _, err := r.from.Job(jobs.Key{ID: jobs.ID(first)}); !errors.Is(err, ErrNotFound) {
				continue
			}
		}
		r.batch.Rows = append(r.batch.Rows, table.Delete(row.Key))
		// A later job may have the key by now.
		if id, err := r.from.Row(prunedKeys, tombstone.IdempotencyKey); unlessMissing(err) != nil {
			return err
		} else if string(id) == row.Key {
			r.batch.Rows = append(r.batch.Rows, Row{Table: prunedKeys, Key: tombstone.IdempotencyKey})
		}
	}
	return nil
}
