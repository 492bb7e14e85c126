package store

import (
	"time"

	"brine/jobs"
)

// Target is one job on one minion.
type Target struct {
	Job      jobs.Key
	Minion   jobs.MinionID
	Delivery jobs.Delivery
	// The rest is as in jobs.Result, and is empty while the delivery is open.
	Retcode   int
	Return    []byte
	Truncated int64
}

// Summary is a job and how it stands.
type Summary struct {
	Job *jobs.Job
	Tally
}

// Tally sums up the targets of a job.
type Tally struct {
	States    map[jobs.State]int `msgpack:"states"`
	Unsettled int                `msgpack:"unsettled"`
	// Bytes is about what the job takes in the store.
	Bytes   int64     `msgpack:"bytes"`
	Changed time.Time `msgpack:"changed"`
}

// Done reports whether no target is open.
func (t Tally) Done() bool {
	for state, count := range t.States {
		if state.Open() && count > 0 {
			return false
		}
	}
	return true
}

// count adds a delivery to the tally, or with -1 takes it away.
func (t *Tally) count(delivery jobs.Delivery, sign int) {
	if t.States == nil {
		t.States = map[jobs.State]int{}
	}
	if t.States[delivery.State] += sign; t.States[delivery.State] == 0 {
		delete(t.States, delivery.State)
	}
	if delivery.Unsettled() {
		t.Unsettled += sign
	}
}

// OpenJob is a job with the deliveries of all its targets.
type OpenJob struct {
	Job        *jobs.Job
	Deliveries map[jobs.MinionID]jobs.Delivery
}

// Query selects jobs for a listing.
type Query struct {
	Limit int
	// Before, if set, starts the listing after that job.
	Before jobs.Key
	// Unsettled leaves out the jobs that nothing can change any more.
	Unsettled bool
	// Visit is given each job, and reports whether it counts toward Limit. It must not block.
	Visit func(Summary) bool
}

// Retention says which jobs to prune. A job with an open target never is.
type Retention struct {
	// Cutoff prunes the jobs that last changed before it.
	Cutoff time.Time
	// MaxBytes prunes the oldest jobs while all together are larger.
	MaxBytes int64
	// Keep spares a job.
	Keep func(Summary) bool
}

// judge is given the jobs from the oldest, and the size of all that are left. more is false once no later one can be due.
func (r Retention) judge(job Summary, total int64) (prune, more bool) {
	tooLarge := total > r.MaxBytes
	if !tooLarge && !job.Job.Created.Before(r.Cutoff) {
		return false, false
	}
	return (tooLarge || job.Changed.Before(r.Cutoff)) && job.Done() && (r.Keep == nil || !r.Keep(job)), true
}
