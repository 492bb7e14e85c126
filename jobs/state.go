package jobs

// State says what has happened to a job on one target.
type State string

// The states of a target.
const (
	// Queued waits for the minion to connect, or for its turn in a rollout.
	Queued State = "queued"
	// Sent is committed and published; the minion has not said that it started.
	Sent State = "sent"
	// Running has started.
	Running State = "running"
	// Succeeded ended by itself, with return code 0.
	Succeeded State = "succeeded"
	// Failed ended by itself, with another return code.
	Failed State = "failed"
	// TimedOut was stopped at its time limit.
	TimedOut State = "timed_out"
	// Cancelled was stopped by an operator.
	Cancelled State = "cancelled"
	// Interrupted means that the minion stopped during the job. It is not run again.
	Interrupted State = "interrupted"
	// Lost was sent, and then the minion could not be reached. It may have run,
	// and a late answer replaces this state.
	Lost State = "lost"
	// Expired never started and never will.
	Expired State = "expired"
	// Skipped means that a rollout stopped before this target's turn.
	Skipped State = "skipped"
)

// Open reports whether an operator should go on waiting for this target.
func (s State) Open() bool { return s == Queued || s == Sent || s == Running }

// Reportable reports whether a minion may give this state to its own result.
func (s State) Reportable() bool {
	switch s {
	case Succeeded, Failed, TimedOut, Cancelled, Interrupted, Expired:
		return true
	default:
		return false
	}
}

// Result is how a job ended on one target.
type Result struct {
	State   State `msgpack:"state"`
	Retcode int   `msgpack:"retcode,omitempty"`
	// Return is the function's return value as MessagePack. Where the function
	// gave none, it is a sentence that says what happened.
	Return []byte `msgpack:"return"`
	// Truncated counts the bytes of output that were cut from Return.
	Truncated int64 `msgpack:"truncated,omitempty"`
}
