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
	// prunedJobs has Remains by the job's id, and so from the oldest.
	prunedJobs TableName = "pruned_jobs"
	// prunedKeys has a job's id for its idempotency key.
	prunedKeys TableName = "pruned_keys"
	// prunedOwn has, under OwnedBy, the marks of a minion's own jobs that were pruned last.
	prunedOwn TableName = "pruned_own"
)

const (
	// RemainsLast is how long after its last change, or its time for delivery, a pruned job is still known.
	RemainsLast = jobs.RepeatWindow
	// ownRemains is as many results as a minion can have on their way.
	ownRemains = 256
	// retriedSuffix, after the id of a first job, names the Remains of its newest retry that was pruned.
	retriedSuffix = "/retried"
)

// Remains is what keeps a pruned job from running again, and its results from being stored again.
type Remains struct {
	Job            jobs.ID   `msgpack:"job"`
	User           string    `msgpack:"user,omitempty"`
	Account        string    `msgpack:"account,omitempty"`
	IdempotencyKey string    `msgpack:"key,omitempty"`
	Until          time.Time `msgpack:"until"`
	// Unanswered has the marks of the targets that may yet answer, and Targets of all those of a relayed job.
	// Both are sorted.
	Unanswered []uint64 `msgpack:"unanswered,omitempty"`
	Targets    []uint64 `msgpack:"targets,omitempty"`
}

func mark[ID ~string](id ID) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(id))
	return hash.Sum64()
}

// Had reports whether a minion was a target of a relayed job. Nil Remains had none.
func (r *Remains) Had(minion jobs.MinionID) (had bool) {
	if r != nil {
		_, had = slices.BinarySearch(r.Targets, mark(minion))
	}
	return had
}

func remainsIn(s Store) Table[Remains] { return Table[Remains]{Store: s, Name: prunedJobs} }

// RemainsOf returns what is left of the last pruned job with an idempotency key, or nil.
func RemainsOf(s Store, idempotencyKey string) (*Remains, error) {
	id, err := s.Row(prunedKeys, idempotencyKey)
	var remains Remains
	if err == nil {
		remains, err = remainsIn(s).Get(string(id))
	}
	if err != nil {
		return nil, unlessMissing(err)
	}
	return &remains, nil
}

// orRemains completes the look-up of a job by its idempotency key.
func orRemains(s Store, key string, job Summary, err error) (Summary, error) {
	if !errors.Is(err, ErrNotFound) {
		return job, err
	}
	remains, remainsErr := RemainsOf(s, key)
	if remainsErr != nil {
		return job, remainsErr
	} else if remains == nil {
		return job, err
	}
	known := &jobs.Job{
		Key: jobs.Key{ID: remains.Job}, User: remains.User, Account: remains.Account, IdempotencyKey: key,
	}
	return Summary{Job: known, Pruned: true}, nil
}

// HadResult reports whether a minion's result was stored, and has since been pruned with its job.
func HadResult(s Store, job jobs.Key, minion jobs.MinionID) (bool, error) {
	if job.Origin != "" {
		marks, err := Table[[]uint64]{Store: s, Name: prunedOwn}.Get(OwnedBy(minion))
		return slices.Contains(marks, mark(job.ID)), unlessMissing(err)
	}
	remains, err := remainsIn(s).Get(string(job.ID))
	_, unanswered := slices.BinarySearch(remains.Unanswered, mark(minion))
	return err == nil && !unanswered, unlessMissing(err)
}

// PrunedRetry returns the id of the newest retry of a first job that has been pruned, or "".
func PrunedRetry(s Store, first jobs.ID) (jobs.ID, error) {
	remains, err := remainsIn(s).Get(string(first) + retriedSuffix)
	return remains.Job, unlessMissing(err)
}

func unlessMissing(err error) error {
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

// leaveRemains adds to the batch what is to outlive the victims.
func (r *pruning) leaveRemains() error {
	own, retried := map[jobs.MinionID][]uint64{}, map[jobs.ID]jobs.ID{}
	for _, job := range r.victims {
		key := job.Job.Key
		if key.Origin != "" {
			own[key.Origin] = append(own[key.Origin], mark(key.ID))
			continue
		}
		if first := job.Job.Retries; first != "" {
			retried[first] = max(retried[first], key.ID)
		}
		if err := r.remember(job); err != nil {
			return err
		}
	}
	table := Table[[]uint64]{Store: r.from, Name: prunedOwn}
	for minion, added := range own {
		marks, err := table.Get(OwnedBy(minion))
		if unlessMissing(err) != nil {
			return err
		}
		marks = append(marks, added...)
		r.batch.Rows = append(r.batch.Rows, table.Put(OwnedBy(minion), new(marks[max(len(marks)-ownRemains, 0):])))
	}
	for first, newest := range retried {
		earlier, err := PrunedRetry(r.from, first)
		if err != nil {
			return err
		}
		remains := &Remains{Job: max(earlier, newest), Until: r.now.Add(jobs.MaxWait)}
		r.batch.Rows = append(r.batch.Rows, remainsIn(r.from).Put(string(first)+retriedSuffix, remains))
	}
	return nil
}

func (r *pruning) remember(stored storedJob) error {
	job, last := stored.Job, stored.Changed
	if window := job.Created.Add(job.Window()); window.After(last) {
		last = window
	}
	remains := &Remains{
		Job: job.Key.ID, User: job.User, Account: job.Account, IdempotencyKey: job.IdempotencyKey,
		Until: last.Add(RemainsLast),
	}
	if remains.Until.Before(r.now) {
		return nil
	}
	relayed := r.Relayed != nil && r.Relayed(job)
	if relayed {
		// Each batch of a rollout at the upper master may have been stored and pruned by itself.
		earlier, err := RemainsOf(r.from, job.IdempotencyKey)
		if err != nil {
			return err
		} else if earlier != nil {
			remains.Targets, remains.Unanswered = earlier.Targets, earlier.Unanswered
		}
	}
	if relayed || stored.States[jobs.Lost]+stored.Unsettled > 0 {
		deliveries, err := r.from.Deliveries(job.Key)
		if unlessMissing(err) != nil {
			return err
		}
		for id, delivery := range deliveries {
			if relayed {
				remains.Targets = append(remains.Targets, mark(id))
			}
			if delivery.TakesResult() || delivery.Unsettled() {
				remains.Unanswered = append(remains.Unanswered, mark(id))
			}
		}
		slices.Sort(remains.Unanswered)
		slices.Sort(remains.Targets)
		remains.Targets = slices.Compact(remains.Targets)
	}
	r.batch.Rows = append(r.batch.Rows, remainsIn(r.from).Put(string(job.Key.ID), remains))
	if job.IdempotencyKey != "" {
		r.batch.Rows = append(r.batch.Rows, Row{Table: prunedKeys, Key: job.IdempotencyKey, Data: []byte(job.Key.ID)})
	}
	return nil
}

// sweepRemains deletes some of the Remains whose time is over.
func (r *pruning) sweepRemains() error {
	table, young := remainsIn(r.from), string(jobs.NextID("", r.now.Add(-RemainsLast)))
	rows, err := r.from.rowsAfter(prunedJobs, r.swept, young, pruneItems)
	if err != nil {
		return err
	}
	if r.swept = ""; len(rows) == pruneItems {
		r.swept, r.more = rows[len(rows)-1].Key, true
	}
	for _, row := range rows {
		remains, err := table.decode(row)
		if err != nil {
			return err
		}
		if remains.Until.After(r.now) {
			continue
		}
		if first, marksRetry := strings.CutSuffix(row.Key, retriedSuffix); marksRetry {
			if _, err := r.from.Job(jobs.Key{ID: jobs.ID(first)}); !errors.Is(err, ErrNotFound) {
				continue
			}
		}
		r.batch.Rows = append(r.batch.Rows, table.Delete(row.Key))
		// A later job may have the key by now.
		if id, err := r.from.Row(prunedKeys, remains.IdempotencyKey); unlessMissing(err) != nil {
			return err
		} else if string(id) == row.Key {
			r.batch.Rows = append(r.batch.Rows, Row{Table: prunedKeys, Key: remains.IdempotencyKey})
		}
	}
	return nil
}
