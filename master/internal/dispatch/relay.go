package dispatch

import (
	"errors"
	"slices"
	"time"

	"brine/jobs"
	"brine/master/internal/store"
)

// RelayedJob is a job that a syndic has from its upper master, for some of its minions. The same job may come again
// for others.
type RelayedJob struct {
	// Job has an idempotency key, and the upper master's key, which it keeps unless a job here already has that.
	Job     jobs.Job
	Minions []jobs.MinionID
	// StartBy is on this master's clock.
	StartBy time.Time
	// Refused, if set, is the state of targets that must not run the job, and Why their result.
	Refused jobs.State
	Why     string
	// Audit, and the row that Mark returns for the job's key here, are committed with the targets.
	Audit store.Audit
	Mark  func(jobs.Key) store.Row
}

// Relay stores and publishes a job for those of the minions that have not had it, and
// returns its key here. Calls for one job must not overlap.
func (d *Dispatcher) Relay(relayed RelayedJob) (key jobs.Key, err error) {
	err = d.await(func(t *turn) error {
		stored, fresh, err := t.lookUp(&relayed)
		if err != nil {
			return err
		}
		if stored != nil && len(fresh) == 0 {
			key = stored.Key
			return nil
		}
		pruned, err := store.TombstoneOf(t.Store, relayed.Job.IdempotencyKey)
		if err != nil {
			return err
		}
		job, err := t.openRelayed(stored, &relayed)
		if err != nil {
			return err
		}
		key = job.Key
		audit := relayed.Audit
		audit.Time, audit.Job, audit.Minions = t.now, key.String(), fresh
		t.batch.Audit, t.batch.Rows = append(t.batch.Audit, audit), append(t.batch.Rows, relayed.Mark(key))
		if relayed.Refused == "" && !sameCall(job.Call, relayed.Job.Call) {
			relayed.Refused, relayed.Why = jobs.Expired, whyOtherJob
		}
		// The upper master's id may be older than the minions' horizons.
		joined := jobs.NextID(t.lastID, time.Time{})
		for _, id := range fresh {
			switch {
			case pruned.Had(id):
				t.conclude(job, id, jobs.Delivery{State: jobs.Lost}, whyRelayedBefore)
			case relayed.Refused != "":
				t.conclude(job, id, jobs.Delivery{State: relayed.Refused}, relayed.Why)
			default:
				t.releaseUntil(job, id, relayed.StartBy, joined)
			}
		}
		return nil
	})
	return key, err
}

// lookUp returns the job if it was relayed before, and those of the minions that have not had it.
func (t *turn) lookUp(relayed *RelayedJob) (stored *jobs.Job, fresh []jobs.MinionID, err error) {
	summary, err := t.Store.JobByIdempotencyKey(relayed.Job.IdempotencyKey)
	if errors.Is(err, store.ErrNotFound) || summary.Pruned {
		return nil, relayed.Minions, nil
	} else if err != nil {
		return nil, nil, err
	}
	for _, id := range relayed.Minions {
		if _, err := t.Store.Delivery(summary.Job.Key, id); errors.Is(err, store.ErrNotFound) {
			fresh = append(fresh, id)
		} else if err != nil {
			return nil, nil, err
		}
	}
	return summary.Job, fresh, nil
}

func (t *turn) openRelayed(stored *jobs.Job, relayed *RelayedJob) (*openJob, error) {
	if stored != nil {
		if job := t.open[stored.Key]; job != nil {
			return job, nil
		}
		return t.adopt(stored), nil
	}
	job := relayed.Job
	switch _, err := t.Store.Job(job.Key); {
	case err == nil || t.open[job.Key] != nil:
		job.Key.ID = t.nextID()
	case !errors.Is(err, store.ErrNotFound):
		return nil, err
	}
	job.Created, t.lastID = t.now, max(t.lastID, job.Key.ID)
	t.after = append(t.after, func() { t.announceNew(t.Events.Publish, &job, relayed.Minions) })
	return t.add(&job), nil
}

func sameCall(a, b jobs.Call) bool {
	return a.Function == b.Function && a.Forms == b.Forms && slices.Equal(a.Words, b.Words)
}

// FollowMore adds targets to those whose live output a watcher gets. Only the new ones are asked to send theirs.
func (d *Dispatcher) FollowMore(watcher *Watcher, targets []jobs.MinionID) {
	d.watchers.mu.Lock()
	watcher.follows = slices.Concat(watcher.follows, targets)
	slices.Sort(watcher.follows)
	watcher.follows = slices.Compact(watcher.follows)
	d.watchers.mu.Unlock()
	d.post(func(t *turn) error {
		if job := t.open[watcher.job]; job != nil {
			for _, id := range targets {
				if m := t.minions[id]; m != nil && m.link != nil && job.deliveries[id].InFlight() {
					t.publishFollow(job, id, m.link)
				}
			}
		}
		return nil
	}, nil)
}
