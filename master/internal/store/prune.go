package store

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"brine/internal/value"
	"brine/jobs"
)

const (
	// pruneBytes and pruneItems bound the work of one Prune, since other writes wait for it.
	pruneBytes = 2 << 20
	pruneItems = 512
	// countJobs and countTargets bound what one Prune adds to the ledger.
	countJobs    = 8 * pageJobs
	countTargets = 1 << 16
	// recountAfter is how soon a ledger that has drifted from the store is made anew.
	recountAfter = time.Minute

	whyEvicted = "This result of %d bytes was deleted, to keep the job store within max_job_store_size."
)

// Retention says which jobs to prune. A job with an open target is never pruned, though it may lose a large result.
type Retention struct {
	// Cutoff prunes the jobs that last changed before it.
	Cutoff time.Time
	// MaxBytes limits all jobs together. Above it, the user or minion that has the most loses their oldest. Spared
	// jobs do not count, so they cost nobody else their jobs.
	MaxBytes int64
	// Keep spares a job, and Awaited one of its large results. Either may be nil.
	Keep    func(Summary) bool
	Awaited func(Summary, jobs.MinionID) bool
	// Fresh, if set, spares the operators' jobs that have changed since then, up to a quarter of MaxBytes.
	Fresh time.Time
	// Relayed, if set, picks the jobs whose tombstones list their targets.
	Relayed func(*jobs.Job) bool
	// Changed has the jobs that have changed since the last call. Written is their new bytes, and lets the call delete
	// that much more.
	Changed []jobs.Key
	Written int64
}

// Pruned is what one Prune did.
type Pruned struct {
	Jobs []jobs.Key
	// Bytes is about what the jobs take now.
	Bytes int64
	// More says that another call has more to do.
	More bool
}

// storedJob is a job with its place in the store's order.
type storedJob struct {
	number int64
	// tally is the Tally as it is stored. Comparing it shows whether the job has changed.
	tally []byte
	Summary
}

// prunable is what pruning needs of a store.
type prunable interface {
	Store
	jobBytes() (int64, error)
	// jobsFrom returns jobs in the order of their numbers.
	jobsFrom(number int64, limit int) ([]storedJob, error)
	storedJob(key jobs.Key) (storedJob, error)
	// largeResults returns those over LargeResult, in the order of their minions.
	largeResults(job int64) ([]largeResult, error)
	// rowsAfter returns the first rows whose keys lie between two others.
	rowsAfter(table TableName, after, before string, limit int) ([]Row, error)
	// evict applies a batch, and with it deletes those of the victims that have not changed since they were read.
	evict(batch *Batch, victims []storedJob) ([]jobs.Key, error)
}

// pruner is the state that is kept between calls of Prune.
type pruner struct {
	mu sync.Mutex
	// ledger is nil until the jobs take half of their limit. It was begun at counted.
	ledger  *ledger
	counted time.Time
	// stale has the jobs whose entries in the ledger are out of date.
	stale map[jobs.Key]bool
	// swept is the key of the last Tombstone that was looked at.
	swept string
}

// pruning is one call of Prune.
type pruning struct {
	*pruner
	Retention
	from prunable
	now  time.Time
	// total is what the jobs will take after this call. aside and fresh are the parts of it that are spared.
	total, aside, fresh int64
	freed               int64
	items               int

	victims []storedJob
	batch   *Batch
	// jobs and results save reading twice.
	jobs    map[int64]storedJob
	results map[int64][]largeResult
	more    bool
}

// note marks jobs as changed in the ledger. It is called even when this master cannot prune now.
func (p *pruner) note(changed []jobs.Key) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := 0; p.ledger != nil && i < len(changed); i++ {
		p.stale[changed[i]] = true
	}
}

func (p *pruner) prune(from prunable, retention Retention) (Pruned, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	r := &pruning{
		pruner: p, Retention: retention, from: from, now: time.Now(), batch: newCopiedBatch(),
		jobs: map[int64]storedJob{}, results: map[int64][]largeResult{},
	}
	var err error
	if r.total, err = from.jobBytes(); err != nil {
		return Pruned{}, err
	}
	defer func() {
		if p.ledger != nil {
			p.ledger.settle()
		}
	}()
	for _, step := range []func() error{r.updateLedger, r.chooseOld, r.chooseLargest, r.sweepTombstones, r.addTombstones} {
		if err := step(); err != nil {
			return Pruned{}, err
		}
	}
	pruned := Pruned{Bytes: r.total, More: r.more || r.isSpent()}
	r.batch.Targets = slices.DeleteFunc(r.batch.Targets, func(target Target) bool {
		return slices.ContainsFunc(r.victims, func(job storedJob) bool { return job.Job.Key == target.Job })
	})
	// Looking first saves a flush to disk when there is nothing to do.
	if len(r.victims)+len(r.batch.Targets)+len(r.batch.Rows) > 0 {
		pruned.Jobs, err = from.evict(r.batch, r.victims)
	}
	return pruned, err
}

func (r *pruning) isSpent() bool { return r.items >= pruneItems || r.freed >= pruneBytes+2*r.Written }

func (r *pruning) free(bytes int64) {
	r.total -= bytes
	r.freed += bytes
	r.items++
}

// updateLedger creates the ledger or brings it up to date. It sets r.more until the ledger has every job.
func (r *pruning) updateLedger() error {
	if r.total <= r.MaxBytes/4 {
		r.ledger, r.stale = nil, nil
	}
	if r.ledger == nil && r.total <= r.MaxBytes/2 {
		return nil
	}
	if r.ledger == nil {
		r.ledger, r.counted, r.stale = newLedger(), r.now, map[jobs.Key]bool{}
	}
	for _, key := range slices.Collect(maps.Keys(r.stale)) {
		job, err := r.from.storedJob(key)
		if err == nil && job.number <= r.ledger.through {
			err = r.count(job)
		}
		if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
		delete(r.stale, key)
	}
	for counted, targets := 0, 0; ; {
		page, err := r.from.jobsFrom(r.ledger.through+1, pageJobs)
		if err != nil {
			return err
		}
		for _, job := range page {
			if r.more = counted >= countJobs || targets >= countTargets; r.more {
				return nil
			}
			if err := r.count(job); err != nil {
				return err
			}
			r.ledger.through, counted = job.number, counted+1
			for _, count := range job.States {
				targets += count
			}
		}
		if len(page) == 0 {
			break
		}
	}
	drift := r.ledger.total() - r.total
	if max(drift, -drift) > r.total/4 && r.now.Sub(r.counted) > recountAfter {
		r.ledger, r.counted, r.more = newLedger(), r.now, true
	}
	return nil
}

func (r *pruning) count(job storedJob) (err error) {
	var results []largeResult
	if job.Job.Key.Origin == "" && job.Bytes > LargeResult {
		if results, err = r.from.largeResults(job.number); err != nil {
			return err
		}
	}
	r.ledger.count(job, results)
	return nil
}

func (r *pruning) chooseOld() error {
	for next, size := int64(0), 1; ; size = min(8*size, pageJobs) {
		page, err := r.from.jobsFrom(next, size)
		if err != nil || len(page) == 0 {
			return err
		}
		for _, job := range page {
			if r.isSpent() || !job.Job.Created.Before(r.Cutoff) {
				return nil
			}
			next = job.number + 1
			if !job.Changed.Before(r.Cutoff) || !job.Done() || r.Keep != nil && r.Keep(job.Summary) {
				continue
			}
			r.victims = append(r.victims, job)
			if r.free(job.Bytes); r.ledger != nil {
				r.ledger.forget(r.ledger.queueOf(job.Job), job.number)
				r.stale[job.Job.Key] = true
			}
		}
	}
}

func (r *pruning) chooseLargest() error {
	for r.ledger != nil && !r.more && !r.isSpent() && r.total-r.aside > r.MaxBytes {
		q, results := r.ledger.largest()
		if q == nil {
			return nil
		}
		if q.oldest().open {
			r.aside += q.setAside()
			continue
		}
		job, err := r.jobAt(q.oldest().job)
		switch {
		case errors.Is(err, ErrNotFound):
			r.ledger.forget(q, q.oldest().job)
			r.items++
		case err != nil:
			return err
		case results:
			if err := r.judgeResult(q, job); err != nil {
				return err
			}
		case !job.Done() || r.Keep != nil && r.Keep(job.Summary) || r.sparesFresh(q, job):
			r.aside += q.setAside()
		default:
			r.victims, r.stale[job.Job.Key] = append(r.victims, job), true
			r.free(r.ledger.forget(q, job.number))
		}
	}
	return nil
}

// judgeResult replaces a queue's oldest result with a notice that it was deleted, unless the result is spared.
func (r *pruning) judgeResult(q *queue, job storedJob) (err error) {
	minion := jobs.MinionID(q.name)
	if r.results[job.number] == nil {
		if r.results[job.number], err = r.from.largeResults(job.number); err != nil {
			return err
		}
	}
	at, found := slices.BinarySearchFunc(r.results[job.number], minion, largeResult.compare)
	switch {
	case !found:
		q.remove(job.number)
	case r.Awaited != nil && r.Awaited(job.Summary, minion) || r.sparesFresh(q, job):
		r.aside += q.setAside()
	default:
		result := r.results[job.number][at]
		result.Job, result.Return = job.Job.Key, value.PackText(fmt.Sprintf(whyEvicted, result.size))
		result.Truncated += int64(result.size)
		r.batch.Targets = append(r.batch.Targets, result.Target)
		r.batch.copied.changed[result.Job.String()], r.stale[result.Job] = job.Changed, true
		r.free(q.remove(job.number))
	}
	return nil
}

// sparesFresh gives an operator time to read a job that is alone over the limit.
func (r *pruning) sparesFresh(q *queue, job storedJob) bool {
	if job.Job.Key.Origin != "" || r.Fresh.IsZero() || job.Changed.Before(r.Fresh) || r.fresh >= r.MaxBytes/4 {
		return false
	}
	r.fresh += int64(q.oldest().bytes)
	return true
}

func (r *pruning) jobAt(number int64) (storedJob, error) {
	if job, known := r.jobs[number]; known {
		return job, nil
	}
	page, err := r.from.jobsFrom(number, 1)
	if err != nil {
		return storedJob{}, err
	}
	if len(page) == 0 || page[0].number != number {
		return storedJob{}, ErrNotFound
	}
	r.jobs[number] = page[0]
	return page[0], nil
}
