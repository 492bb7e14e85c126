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
	// Held is not stored. A reader may set it to the reason why an open target's result has not come yet.
	Held string `msgpack:"-"`
}

// Summary is a job and the counts of its targets' states.
type Summary struct {
	Job *jobs.Job
	Tally
	// Pruned is set for a job of which only the id and the owner are left.
	Pruned bool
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
