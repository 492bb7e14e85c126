package jobs

import "time"

// JournalID names one life of a minion's journal. Only the journal that a job
// was sent to knows whether the job started.
type JournalID string

// Unheard stands for the journal of a minion that has not attached since the master started.
const Unheard JournalID = "unheard"

// Claim tells one minion process's request to start a job from any other's. It is random, and never 0.
type Claim uint32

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
	// Claim identifies the minion process that the master has allowed to start the job.
	Claim Claim
	// Joined is set for a target that was added to its job later.
	// It is the least id that a new job could have had then.
	Joined ID
}

// Unsettled reports whether the minion's next attach can still change d.
func (d Delivery) Unsettled() bool {
	return d.State.Open() || d.State == Lost && d.Journal != "" || d.Unconfirmed()
}

// Unconfirmed reports whether the master has said that the job did not run, but has yet to hear from the minion. If
// the store was restored from an older copy, that may be wrong.
func (d Delivery) Unconfirmed() bool { return d.Journal == Unheard && !d.TakesResult() }

// ClaimedByOther reports whether the master has allowed another process than this claim's to start the job.
func (d Delivery) ClaimedByOther(claim Claim) bool { return d.Claim != 0 && d.Claim != claim }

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
	// Ended says that the minion's Past has the job.
	Ended bool
}

// Ahead reports whether the minion knows more than d can explain, so that the master's store has gone back in time.
func (d Delivery) Ahead(minion Knowledge) bool {
	if d.TakesResult() {
		return minion.Ended && !minion.Held
	}
	return minion.Ended || minion.Held
}

// Settle returns what an unsettled delivery becomes when its minion attaches,
// and whether the job is to be published after that has been committed.
func (d Delivery) Settle(minion Knowledge, now time.Time) (next Delivery, publish bool) {
	switch ahead := d.Ahead(minion); {
	case d.AwaitsTurn():
		// What the minion says counts only at its turn, so that no minion can decide a rollout before then.
		d.Started = d.Started || ahead
		return d, false
	case ahead && (!minion.Held || d.Unconfirmed()):
		return d.End(Lost), false
	case d.Unconfirmed():
		return d.End(d.State), false
	case minion.Held && !minion.Started && d.Claim != 0:
		// The process that claimed it would say that it has started.
		// This one is from a snapshot with memory, or a clone.
		return d.End(Lost), false
	case minion.Held:
		d.State, d.Journal, d.Started = Sent, minion.Journal, d.Started || minion.Started
		if d.Started {
			d.State = Running
		}
		return d, false
	case d.State == Queued && now.After(d.StartBy):
		return d.End(Expired), false
	case d.State == Queued:
		d.State, d.Journal = Sent, minion.Journal
		return d, true
	case !minion.SameJournal, d.Claim != 0:
		// A job is in the journal before it is claimed, so one that lacks it has gone back in time, or is a copy.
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
	return Delivery{State: state, Started: d.Started, Claim: d.Claim}
}
