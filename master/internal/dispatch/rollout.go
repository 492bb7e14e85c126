package dispatch

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"brine/jobs"
)

// rollout is the progress of a job that has a jobs.Rollout. It is derived from the stored deliveries, so a restarted
// master carries on.
type rollout struct {
	jobs.Progress
	// line has the targets in order. Those before next have been released.
	line []jobs.MinionID
	next int
	// waitEnds has, for each slot of the rollout that is waiting after a target, when that wait ends, earliest first.
	waitEnds []time.Time
}

func (d *Dispatcher) beginRollout(job *openJob, line []jobs.MinionID) {
	job.rollout = &rollout{line: line}
	d.rollouts[job] = struct{}{}
}

func (d *Dispatcher) resumeRollout(job *openJob, deliveries map[jobs.MinionID]jobs.Delivery) {
	d.beginRollout(job, slices.Sorted(maps.Keys(deliveries)))
	for _, delivery := range deliveries {
		job.rollout.Count(delivery, +1)
	}
	// When the last targets ended is not stored, so their wait begins again.
	if job.Rollout.Wait > 0 {
		ended := job.rollout.Succeeded + job.rollout.Failures
		job.rollout.waitEnds = slices.Repeat([]time.Time{d.started.Add(job.Rollout.Wait)}, ended)
	}
}

// recount updates the counts for one change of a delivery. An empty state means that there is no delivery.
func (r *rollout) recount(from, to jobs.Delivery) {
	if r == nil {
		return
	}
	if from.State != "" {
		r.Count(from, -1)
	}
	if to.State != "" {
		r.Count(to, +1)
	}
}

// countChange updates a rollout for one change of a delivery, and reports whether a slot now begins its wait.
func (j *openJob) countChange(from, to jobs.Delivery, now time.Time) (waits bool) {
	j.rollout.recount(from, to)
	if waits = j.rollout != nil && j.Rollout.Wait > 0 && from.InFlight() && !to.State.Open() &&
		to.State != jobs.Expired; waits {
		j.rollout.waitEnds = append(j.rollout.waitEnds, now.Add(j.Rollout.Wait))
	}
	return waits
}

func (r *rollout) dropLastWait() { r.waitEnds = r.waitEnds[:max(len(r.waitEnds)-1, 0)] }

func (t *turn) advanceRollouts() {
	for job := range t.rollouts {
		if job.rollout.Waiting > 0 {
			t.advance(job)
		} else if t.open[job.Key] != job {
			delete(t.rollouts, job)
		}
	}
}

func (t *turn) advance(job *openJob) {
	r := job.rollout
	for len(r.waitEnds) > 0 && !t.now.Before(r.waitEnds[0]) {
		r.waitEnds = r.waitEnds[1:]
	}
	stopped := job.Rollout.Stopped(r.Progress)
	if job.rolledBack {
		// The lost commits may have cancelled the rollout, or had failures that stop it.
		stopped = "the master's store has gone back in time"
	}
	for ; r.next < len(r.line) && (stopped != "" || job.Rollout.Room(r.Progress, len(r.waitEnds)) > 0); r.next++ {
		switch id := r.line[r.next]; {
		case !job.deliveries[id].AwaitsTurn():
		case stopped != "":
			t.conclude(job, id, jobs.Delivery{State: jobs.Skipped}, fmt.Sprintf(whySkipped, stopped))
		case job.deliveries[id].Started:
			t.conclude(job, id, job.deliveries[id].End(jobs.Lost), whyRolledBack)
			stopped = job.Rollout.Stopped(r.Progress)
		default:
			t.release(job, id)
		}
	}
	if len(r.waitEnds) > 0 {
		t.sweepBy(r.waitEnds[0])
	}
}
