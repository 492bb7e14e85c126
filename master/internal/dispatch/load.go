package dispatch

import (
	"context"
	"time"

	"brine/jobs"
)

// Observer is told what this master's dispatcher does, from its goroutine.
type Observer interface {
	// Ended is told of a target's final state, and for a minion's answer the age of its job.
	Ended(state jobs.State, age time.Duration)
	Committed(took time.Duration, err error)
}

// Workload is what a dispatcher has in hand.
type Workload struct {
	Jobs int
	// Targets counts those that are unsettled.
	Targets map[jobs.State]int
	// Waiting counts the steps that were ahead of the question.
	Waiting int
}

// Workload waits for a turn, unless ctx ends first. It then has only Waiting.
func (d *Dispatcher) Workload(ctx context.Context) Workload {
	d.inboxMu.Lock()
	waiting := len(d.inbox)
	d.inboxMu.Unlock()
	counted := make(chan Workload, 1)
	d.post(func(t *turn) error {
		load := Workload{Jobs: len(t.open), Targets: map[jobs.State]int{jobs.Queued: 0, jobs.Sent: 0, jobs.Running: 0, jobs.Lost: 0}, Waiting: waiting}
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

// unhealthyFor is how long a failed commit counts. Without a limit, a master that a
// load balancer has stopped sending work to could never show that it is well.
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
