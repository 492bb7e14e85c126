package dispatch

import (
	"errors"
	"fmt"
	"time"

	"brine/jobs"
	"brine/master/internal/store"
)

const (
	// sweepPause bounds how often every open delivery is looked at.
	sweepPause    = 50 * time.Millisecond
	pruneInterval = 5 * time.Second
	// prunePause lets jobs through between the slices of a long pruning.
	prunePause = 10 * time.Millisecond
	// pruneGrace gives an operator time to read a job that alone is over the size limit.
	pruneGrace = time.Minute
)

func (d *Dispatcher) sweepBy(deadline time.Time) {
	if d.sweepAt.IsZero() || deadline.Before(d.sweepAt) {
		d.sweepAt = deadline
	}
}

func (d *Dispatcher) sweepDue(now time.Time) bool {
	return !d.sweepAt.IsZero() && !now.Before(d.sweepAt)
}

// Sweep ends the jobs of minions whose keys are gone, in case the master that deleted those did not live to. It does not block.
func (d *Dispatcher) Sweep() {
	d.post(func(t *turn) error {
		t.sweepBy(t.now)
		return nil
	}, nil)
}

// sweep ends the deliveries that have waited too long for a minion that is away.
func (t *turn) sweep() {
	t.sweepAt = time.Time{}
	for id, m := range t.minions {
		if m.link != nil {
			continue
		}
		accepted, _ := t.standing(id)
		if m.heard.Before(t.started) {
			m.heard = t.started
		}
		for job := range m.jobs {
			if accepted {
				t.checkDeadline(job, id, m.heard.Add(t.policy.LostAfter))
			} else {
				t.withdraw(job, id)
			}
		}
	}
	if earliest := t.now.Add(sweepPause); !t.sweepAt.IsZero() && t.sweepAt.Before(earliest) {
		t.sweepAt = earliest
	}
}

func (t *turn) checkDeadline(job *openJob, id jobs.MinionID, lostAt time.Time) {
	switch delivery := job.deliveries[id]; {
	case delivery.AwaitsTurn():
	case delivery.State == jobs.Queued && t.now.Before(delivery.StartBy):
		t.sweepBy(delivery.StartBy)
	case delivery.State == jobs.Queued:
		t.conclude(job, id, delivery.End(jobs.Expired), whyTooLate)
	case delivery.InFlight() && t.now.Before(lostAt):
		t.sweepBy(lostAt)
	case delivery.InFlight():
		delivery.State = jobs.Lost
		t.conclude(job, id, delivery, fmt.Sprintf(whyUnreachable, t.policy.LostAfter))
	}
}

// prune runs between turns, so that no job goes while a turn is changing it.
func (d *Dispatcher) prune() {
	now := time.Now()
	retention := store.Retention{MaxBytes: d.policy.MaxStoreSize}
	grace := pruneGrace
	if d.policy.KeepJobs > 0 {
		retention.Cutoff, grace = now.Add(-d.policy.KeepJobs), min(grace, d.policy.KeepJobs)
	}
	retention.Keep = func(job store.Summary) bool {
		// The other masters of a cluster have every unsettled job in memory, and would not learn that it is gone.
		return now.Sub(job.Changed).Abs() < grace || d.watchers.has(job.Job.Key) || d.shared != nil && job.Unsettled > 0
	}
	pruned, err := d.Store.Prune(retention)
	if err != nil && !errors.Is(err, store.ErrUnavailable) {
		d.Log.Error().Err(err).Msg("cannot prune old jobs")
	}
	for _, key := range pruned {
		if job := d.open[key]; job != nil {
			for id := range job.deliveries {
				d.untrack(job, id)
			}
		}
	}
	if d.pruneAt = time.Now().Add(pruneInterval); len(pruned) > 0 {
		d.pruneAt = time.Now().Add(prunePause)
	}
}
