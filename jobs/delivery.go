package jobs

import "time"

// JournalID names one life of a minion's journal. Only the journal that a job
// was sent to knows whether the job started.
type JournalID string

// Delivery is the master's record of one job on one target.
type Delivery struct {
	State State
	// StartBy is the time, on the master's clock, after which the job must not
	// be taken on. It is zero while the target waits for its turn in a rollout.
	StartBy time.Time
	// Journal is where the job was sent. It is cleared once that journal has
	// nothing more to tell.
	Journal JournalID
	// Started is remembered apart from State so that it outlasts Lost.
	Started bool
	// Cancel is an operator's request that the minion has yet to answer.
	Cancel bool
}

// Unsettled reports whether the minion's next attach can still change d.
func (d Delivery) Unsettled() bool {
	return d.State.Open() || d.State == Lost && d.Journal != ""
}

// AwaitsTurn reports whether a rollout has yet to release this target.
func (d Delivery) AwaitsTurn() bool { return d.State == Queued && d.StartBy.IsZero() }

// InFlight reports whether the job has been handed to the minion, which has not answered.
func (d Delivery) InFlight() bool { return d.State == Sent || d.State == Running }

// TakesResult reports whether a result from the minion is to be stored. It is
// false for the second copy of one.
func (d Delivery) TakesResult() bool { return d.InFlight() || d.State == Lost }

// Knowledge is what a minion that attaches knows of one job.
type Knowledge struct {
	// Journal is the minion's journal now.
	Journal JournalID
	// SameJournal says that Journal is, or carries on from, the one that the job was sent to.
	SameJournal bool
	// Held says that the minion has the job, and will report its end.
	Held bool
	// Started says that the held job has begun.
	Started bool
}

// Settle returns what an unsettled delivery becomes when its minion attaches,
// and whether the job is to be published after that has been committed.
func (d Delivery) Settle(minion Knowledge, now time.Time) (next Delivery, publish bool) {
	switch {
	case d.AwaitsTurn():
		return d, false
	case d.State == Queued && now.After(d.StartBy):
		return d.End(Expired), false
	case d.State == Queued:
		d.State, d.Journal = Sent, minion.Journal
		return d, true
	case minion.Held:
		d.State, d.Journal, d.Started = Sent, minion.Journal, d.Started || minion.Started
		if d.Started {
			d.State = Running
		}
		return d, false
	case !minion.SameJournal:
		return d.End(Lost), false
	case d.Started:
		// Only a read-only job can start and leave no trace in the journal.
		return d.End(Interrupted), false
	default:
		// Even past StartBy: a copy may still be on its way into the minion, so
		// the minion alone can say that the job will never start.
		d.State, d.Journal = Sent, minion.Journal
		return d, true
	}
}

// End returns d in a final state that no attach will change.
func (d Delivery) End(state State) Delivery {
	return Delivery{State: state, Started: d.Started}
}
