package dispatch

import (
	"fmt"
	"time"

	"brine/jobs"
)

// sweepPause is the least time between two sweeps, each of which looks at every open delivery.
const sweepPause = 50 * time.Millisecond

func (d *Dispatcher) sweepBy(deadline time.Time) {
	if d.sweepAt.IsZero() || deadline.Before(d.sweepAt) {
		d.sweepAt = deadline
	}
}

func (d *Dispatcher) sweepDue(now time.Time) bool {
	return !d.sweepAt.IsZero() && !now.Before(d.sweepAt)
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
	case delivery.State == jobs.Queued && t.jobNow.Before(delivery.StartBy):
		t.sweepAtStartBy(delivery.StartBy)
	case delivery.State == jobs.Queued && t.inDoubt(job, id) && t.now.Sub(t.started) < jobs.ReturnWindow:
		t.sweepBy(t.started.Add(jobs.ReturnWindow))
	case delivery.State == jobs.Queued:
		t.conclude(job, id, delivery.End(jobs.Expired), whyTooLate)
	case delivery.InFlight() && t.now.Before(lostAt):
		t.sweepBy(lostAt)
	case delivery.InFlight():
		delivery.State = jobs.Lost
		t.conclude(job, id, delivery, fmt.Sprintf(whyUnreachable, t.policy.LostAfter))
	}
}
