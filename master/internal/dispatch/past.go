package dispatch

import (
	"errors"
	"slices"

	"brine/jobs"
	"brine/master/internal/store"
)

// A store can be rolled back: a snapshot is restored, or a standby that lagged takes over. Nothing in the store shows
// that, so the evidence comes from the minions. Each keeps a jobs.Past, and sends it when it attaches.

// Recap calls done with a minion's horizon, which tells it which of its jobs are over.
func (d *Dispatcher) Recap(id jobs.MinionID, done func(jobs.Horizon, error)) {
	var horizon jobs.Horizon
	d.post(func(t *turn) error {
		horizon = t.horizon(id)
		return nil
	}, func(err error) { done(horizon, err) })
}

func (t *turn) horizon(id jobs.MinionID) jobs.Horizon {
	horizon := jobs.Horizon{Through: t.lastStored}
	if m := t.minions[id]; m != nil {
		for job := range m.jobs {
			if job.Key.Origin == "" && job.deliveries[id].Unsettled() {
				horizon.Open = append(horizon.Open, job.Key.ID)
			}
		}
	}
	slices.Sort(horizon.Open)
	return horizon
}

func (d *Dispatcher) noteStored(job *jobs.Job) {
	if job.Key.Origin == "" {
		d.lastStored = max(d.lastStored, job.Key.ID)
	}
}

// inDoubt reports whether a minion may have run a job in commits that the store has lost. That is so for a job from
// before this master's start, until the minion attaches.
func (t *turn) inDoubt(job *openJob, id jobs.MinionID) bool {
	return job.inherited && !t.minion(id).hasAttached
}

// inDoubtAt lists the jobs that are in doubt for a syndic's minions. A syndic has no Past, and looks them up in its
// store.
func (t *turn) inDoubtAt(syndic jobs.MinionID) (doubted []jobs.ID) {
	for _, job := range t.open {
		if !job.inherited || t.SyndicOf == nil {
			continue
		}
		for id, delivery := range job.deliveries {
			if !delivery.TakesResult() && t.inDoubt(job, id) && t.SyndicOf(id) == syndic {
				doubted = append(doubted, job.Key.ID)
				break
			}
		}
	}
	return doubted
}

// qualifyVerdict checks the verdict that a queued job did not run. It becomes lost if there is evidence that the job
// did run, and unconfirmed if the job is in doubt.
func (t *turn) qualifyVerdict(
	job *openJob, id jobs.MinionID, verdict jobs.Delivery, why string,
) (jobs.Delivery, string) {
	switch before := job.deliveries[id]; {
	case before.State != jobs.Queued || verdict.State == jobs.Lost:
	case before.Started || job.rolledBack && t.inDoubt(job, id):
		return verdict.End(jobs.Lost), whyRolledBack
	case t.inDoubt(job, id):
		verdict.Journal, verdict.Joined = jobs.Unheard, before.Joined
	}
	return verdict, why
}

// confirm makes an unconfirmed verdict final, and keeps its text.
func (t *turn) confirm(job *openJob, id jobs.MinionID) {
	target := store.Target{Minion: id, Retcode: 1}
	if stored, err := t.Store.Targets(job.Key, []jobs.MinionID{id}); err == nil {
		target.Return = stored[0].Return
	}
	// A verdict from this very turn is not in the store yet. If the store cannot be read, the next attach tries again.
	if len(target.Return) > 0 {
		delivery := job.deliveries[id]
		target.Delivery = delivery.End(delivery.State)
		t.record(job, target, false)
	}
}

// missesJobs reports whether a minion has run a job from before this master's start that the store has never had.
func (t *turn) missesJobs(past *jobs.Past) bool {
	if past == nil || len(past.Recent) == 0 {
		return false
	}
	newest := slices.Max(past.Recent)
	if newest <= t.lastInherited || newest >= t.firstOwn {
		return false
	}
	_, err := t.Store.Job(jobs.Key{ID: newest})
	return errors.Is(err, store.ErrNotFound)
}

func (t *turn) reportRollback(minion jobs.MinionID) {
	t.after = append(t.after, func() {
		t.Log.Error().Str("minion", string(minion)).Msg("the store has gone back in time, as after a snapshot is put back: " +
			"this minion has had jobs since. None runs again. Repeat any later change to keys, users and tokens")
	})
}
