package dispatch

import (
	"context"
	"time"

	"brine/jobs"
)

// Observer is told what this master's dispatcher does, from its goroutine.
type Observer interface {
	// Ended is called with a target's final state. For a minion's result, age is the time since the job was submitted.
	Ended(state jobs.State, age time.Duration)
	Committed(took time.Duration, err error)
}

// Workload is a snapshot of a dispatcher's work, for the metrics.
type Workload struct {
	Jobs int
	// Targets counts those that are unsettled.
	Targets map[jobs.State]int
	// Waiting counts the steps that were waiting for a turn.
	Waiting int
}

// Workload counts the open work in the next turn. If ctx ends first, only Waiting is set.
func (d *Dispatcher) Workload(ctx context.Context) Workload {
	d.inboxMu.Lock()
	waiting := len(d.inbox)
	d.inboxMu.Unlock()
	counted := make(chan Workload, 1)
	d.post(func(t *turn) error {
		none := map[jobs.State]int{jobs.Queued: 0, jobs.Sent: 0, jobs.Running: 0, jobs.Lost: 0}
		load := Workload{Jobs: len(t.open), Targets: none, Waiting: waiting}
		for _, job := range t.open {
			for _, delivery := range job.deliveries {
				if delivery.Unsettled() && !delivery.Unconfirmed() {
					load.Targets[delivery.State]++
				}
			}
		}
		counted <- load
		return nil
	}, nil)
	select {
	case load := <-counted:
		return load
	case <-ctx.Done():
		return Workload{Waiting: waiting}
	}
}

// unhealthyFor is how long a failed commit makes the master unhealthy. Without a limit, a master that a load balancer
// no longer sends work to could never recover.
const unhealthyFor = 15 * time.Second

// Healthy reports whether commits work, as far as is known.
func (d *Dispatcher) Healthy() bool { return time.Since(time.Unix(0, d.failed.Load())) > unhealthyFor }

func (d *Dispatcher) observe(commit func() error) error {
	start := time.Now()
	err := commit()
	if d.failed.Store(0); err != nil {
		d.failed.Store(time.Now().UnixNano())
	}
	if d.Observer != nil {
		d.Observer.Committed(time.Since(start), err)
	}
	return err
}

func (t *turn) observeEnd(ended change, state jobs.State) {
	var age time.Duration
	if ended.fromMinion && ended.job.Key.Origin == "" {
		age = time.Since(ended.job.Created)
	}
	if t.Observer != nil {
		t.Observer.Ended(state, age)
	}
}
