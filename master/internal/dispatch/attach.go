package dispatch

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"brine/jobs"
	"brine/proto"
)

// NoJournal is the journal id of a link that takes no jobs itself, which is a syndic's.
const NoJournal jobs.JournalID = "no journal"

// Attach reconciles the open jobs of a minion with what its hello says, and sends its jobs over link from now on. done
// is called once that is committed.
func (d *Dispatcher) Attach(id jobs.MinionID, link Link, hello *proto.Hello, done func(jobs.Horizon, error)) {
	var horizon jobs.Horizon
	d.post(func(t *turn) error {
		if link.Context().Err() != nil {
			// A newer link may already be in place.
			return context.Cause(link.Context())
		}
		m := t.minion(id)
		if m.link != nil {
			m.heard = t.now
		}
		if t.shared != nil {
			t.takeLease(id, m, link, hello.Journal)
		}
		hasAttached := m.hasAttached
		t.undo = append(t.undo, func() { m.link, m.hasAttached = nil, hasAttached })
		m.link, m.journal, m.awaited, m.hasAttached = link, hello.Journal, time.Time{}, true
		if hello.Journal == NoJournal {
			t.repeatCancels(id)
		}

		started := make(map[jobs.Key]bool, len(hello.Held))
		for _, held := range hello.Held {
			started[held.Job] = held.Started
		}
		rolledBack := t.missesJobs(hello.Past)
		// Jobs that were queued arrive in the order that they were submitted.
		byID := func(a, b *openJob) int { return cmp.Compare(a.Key.ID, b.Key.ID) }
		for _, job := range slices.SortedFunc(maps.Keys(m.jobs), byID) {
			delivery := job.deliveries[id]
			knowledge := jobs.Knowledge{
				Journal:     hello.Journal,
				SameJournal: delivery.Journal == hello.Journal || slices.Contains(hello.Continues, delivery.Journal),
				Ended:       hello.Past.Ended(job.Key.ID, delivery),
			}
			knowledge.Started, knowledge.Held = started[job.Key]
			if !delivery.Unsettled() {
				continue
			}
			if delivery.Ahead(knowledge) {
				rolledBack, job.rolledBack = true, job.inherited
			}
			t.settle(job, id, knowledge, link)
		}
		if rolledBack {
			t.reportRollback(id)
		}
		if horizon = t.horizon(id); hello.Journal == NoJournal {
			horizon = jobs.Horizon{Open: t.inDoubtAt(id)}
		}
		return nil
	}, func(err error) { done(horizon, err) })
}

func (t *turn) settle(job *openJob, id jobs.MinionID, knowledge jobs.Knowledge, link Link) {
	before := job.deliveries[id]
	delivery, publish := before.Settle(knowledge, t.jobNow)
	switch {
	case delivery == before:
	case delivery.State == jobs.Lost && before.Ahead(knowledge):
		t.conclude(job, id, delivery, whyRolledBack)
	case before.Unconfirmed():
		t.confirm(job, id)
	case delivery.State == jobs.Lost && knowledge.SameJournal:
		t.conclude(job, id, delivery, whyCopied)
		t.Log.Error().Str("minion", string(id)).Stringer("jid", job.Key).
			Msg("this minion's journal has gone back in time, or is a clone's: it lacks a job that was begun, " +
				"which is not sent again")
	case delivery.State == jobs.Expired:
		t.conclude(job, id, delivery, whyTooLate)
	case delivery.State == jobs.Lost:
		t.conclude(job, id, delivery, whyWiped)
	case delivery.State == jobs.Interrupted:
		t.conclude(job, id, delivery, whyRestarted)
	default:
		t.set(job, id, delivery)
	}
	switch {
	case delivery.Cancel:
		t.publishCancel(job, id, delivery, link)
	case publish:
		t.publish(job, id, delivery, link)
	case delivery.InFlight():
		t.publishFollow(job, id, link)
	}
}

// Detach notes that a link has ended, and when the minion was last heard from.
func (d *Dispatcher) Detach(id jobs.MinionID, link Link, heard time.Time) {
	d.post(func(t *turn) error {
		m := t.minions[id]
		if m == nil || m.link != link {
			return nil
		}
		if m.link, m.heard = nil, heard; t.shared != nil {
			t.shared.departed[id] = heard
		}
		if len(m.jobs) == 0 {
			delete(t.minions, id)
		} else {
			t.sweepBy(t.now.Add(sweepPause))
		}
		return nil
	}, nil)
}

// Withdraw ends the open jobs of minions whose keys are gone, so that a host
// that is later accepted under the same id is given none of them.
func (d *Dispatcher) Withdraw(minions []jobs.MinionID) error {
	return d.await(func(t *turn) error {
		for _, id := range minions {
			if m := t.minions[id]; m != nil {
				for job := range m.jobs {
					t.withdraw(job, id)
				}
			}
		}
		return nil
	})
}

func (t *turn) withdraw(job *openJob, id jobs.MinionID) {
	switch delivery := job.deliveries[id]; {
	case delivery.State == jobs.Queued:
		// The minion will never attach to confirm the verdict, so it is final at once.
		t.minion(id).hasAttached = true
		t.conclude(job, id, delivery.End(jobs.Expired), whyNoKey)
	case delivery.Unconfirmed():
		t.confirm(job, id)
	case delivery.Unsettled():
		t.conclude(job, id, delivery.End(jobs.Lost), whyWithdrawn)
	}
}
