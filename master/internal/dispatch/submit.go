package dispatch

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"brine/jobs"
	"brine/master/internal/caller"
	"brine/master/internal/store"
	"brine/proto"
)

// ErrKeyReused means that an idempotency key came again with another job.
var ErrKeyReused = errors.New("that idempotency key was used for a different job: make a new key for each job")

// Submit gives the job an id, stores it for the given minions, and publishes it
// to those that are connected. For a repeated idempotency key it returns the first job.
// The audit record is completed, and committed with the job. If the caller has gone
// when the job's turn comes, there is no job, and the error is caller.ErrGone.
func (d *Dispatcher) Submit(
	ctx context.Context, job jobs.Job, minions []jobs.MinionID, audit store.Audit,
) (stored *jobs.Job, err error) {
	if len(minions) == 0 {
		return nil, errors.New("a job needs a target")
	}
	err = d.await(func(t *turn) error {
		var err error
		if stored, err = t.earlier(&job); stored != nil || err != nil {
			return err
		}
		if caller.Gone(ctx) {
			return caller.ErrGone
		}
		if err := t.checkAllowance(&job); err != nil {
			return err
		}
		job.Key, job.Created = jobs.Key{ID: t.nextID()}, t.now
		stored = &job
		if t.submitted == nil {
			t.submitted = map[string]*jobs.Job{}
		}
		t.submitted[job.IdempotencyKey] = stored
		open := t.add(stored)
		open.deliveries = make(map[jobs.MinionID]jobs.Delivery, len(minions))
		t.expect(len(minions))
		audit.Time, audit.Job, audit.Minions = t.now, job.Key.String(), minions
		t.batch.Audit = append(t.batch.Audit, audit)
		t.after = append(t.after, func() { t.announceNew(t.Events.Publish, stored, minions) })
		if job.Rollout != nil {
			t.beginRollout(open, minions)
		}
		for _, id := range minions {
			if job.Rollout != nil {
				t.set(open, id, jobs.Delivery{State: jobs.Queued})
			} else {
				t.release(open, id)
			}
		}
		return nil
	})
	return stored, err
}

// NewID returns an id that no job has, for work that the master does itself.
func (d *Dispatcher) NewID() (id jobs.ID, err error) {
	err = d.await(func(t *turn) error {
		id = t.nextID()
		return nil
	})
	return id, err
}

func (t *turn) nextID() jobs.ID {
	t.lastID = jobs.NextID(t.lastID, t.now)
	t.entry.LastID = t.lastID
	return t.lastID
}

// Submitted returns the job that has job's idempotency key, or nil if there is none.
func (d *Dispatcher) Submitted(job *jobs.Job) (*jobs.Job, error) {
	return (&turn{Dispatcher: d}).earlier(job)
}

func (t *turn) earlier(job *jobs.Job) (*jobs.Job, error) {
	if job.IdempotencyKey == "" {
		return nil, nil
	}
	first := t.submitted[job.IdempotencyKey]
	if first == nil {
		summary, err := t.Store.JobByIdempotencyKey(job.IdempotencyKey)
		if errors.Is(err, store.ErrNotFound) {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		if first = summary.Job; summary.Pruned {
			return nil, repeatOfPruned(summary, job)
		}
	}
	if first.Account != "" && first.Account != job.Account {
		return nil, ErrKeyReused
	}
	if first.User != job.User || first.Target != job.Target || first.TargetType != job.TargetType ||
		!sameCall(first.Call, job.Call) || first.DeliverWithin != job.DeliverWithin ||
		!reflect.DeepEqual(first.Rollout, job.Rollout) {
		return nil, ErrKeyReused
	}
	return first, nil
}

// release makes the first attempt to deliver a job to one target.
func (t *turn) release(job *openJob, id jobs.MinionID) {
	t.releaseUntil(job, id, t.jobNow.Add(job.Window()), "")
}

func (t *turn) releaseUntil(job *openJob, id jobs.MinionID, startBy time.Time, joined jobs.ID) {
	m, presence := t.minion(id), jobs.Connected
	if m.link == nil || m.link.Context().Err() != nil || m.journal == NoJournal {
		accepted, returning := t.standing(id)
		if !accepted {
			t.conclude(job, id, jobs.Delivery{State: jobs.Expired}, whyNoKey)
			return
		}
		if presence = jobs.Absent; returning || job.Rollout != nil && t.now.Before(m.awaited) {
			presence = jobs.Returning
		}
	}
	if len(m.jobs) >= proto.MaxOpenJobs {
		t.conclude(job, id, jobs.Delivery{State: jobs.Expired}, fmt.Sprintf(whyBacklog, proto.MaxOpenJobs))
		return
	}
	delivery := job.Release(presence, m.journal, t.jobNow)
	if delivery.State.Open() {
		delivery.StartBy, delivery.Joined = startBy, joined
	}
	switch delivery.State {
	case jobs.Sent:
		t.set(job, id, delivery)
		t.publish(job, id, delivery, m.link)
	case jobs.Queued:
		// A rollout goes on by itself after a restart, and must not pass over the
		// healthy minions that are still waiting out their backoff.
		extends, back := job.Rollout != nil && job.DeliverWithin == 0, t.toJobClock(t.started.Add(jobs.ReturnWindow))
		if extends && job.Created.Before(t.started) && back.After(delivery.StartBy) {
			delivery.StartBy = back
		}
		if extends && !m.awaited.IsZero() && t.toJobClock(m.awaited).After(delivery.StartBy) {
			delivery.StartBy = t.toJobClock(m.awaited)
		}
		t.set(job, id, delivery)
		t.sweepAtStartBy(delivery.StartBy)
	default:
		t.conclude(job, id, delivery, whyAbsent)
	}
}
