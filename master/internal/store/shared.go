package store

import (
	"errors"
	"time"

	"brine/jobs"
	"brine/proto"
)

// Errors of a store that is reached over a network.
var (
	// ErrUnavailable means that the store cannot be reached, and nothing was changed.
	ErrUnavailable = errors.New("the master cannot reach its database")
	// ErrUncertain means that the connection broke during a commit, which may have happened.
	ErrUncertain = errors.New("the master lost its database during a commit, which may or may not have happened")
	// ErrBehind means that a stream no longer has the entries that follow the given one, or has lost some that were read.
	ErrBehind = errors.New("this master is out of step with its database")
)

// Stream is a numbered list of changes that masters append to, one master at a time.
type Stream string

// The streams. Mailbox is not one, but is a valid argument of Hints.
const (
	FleetStream Stream = "fleet"
	JobStream   Stream = "jobs"
	Mailbox     Stream = "mail"
)

// Entry is one change in a stream. Numbers start at 1, and have no gaps.
type Entry struct {
	Number int64
	Data   []byte
}

// Lease names the master that has a minion's link. It changes only in a turn of JobStream,
// so a master that has lost one finds that out before it can commit anything more.
type Lease struct {
	Minion jobs.MinionID `msgpack:"minion"`
	// Master is empty for the end of a lease, and Heard is then when the minion was last reachable.
	Master  string         `msgpack:"master,omitempty"`
	Link    proto.LinkID   `msgpack:"link"`
	Journal jobs.JournalID `msgpack:"journal,omitempty"`
	Heard   time.Time      `msgpack:"heard,omitempty"`
}

// Shared is a Store that several masters use at once. No call waits for ever.
type Shared interface {
	Store

	// Entries returns the next entries after a number. To bound memory it may stop early.
	// If that number's successor is gone, or the stream has not come so far, the error is ErrBehind.
	Entries(stream Stream, after int64) ([]Entry, error)
	// Begin waits for the right to append to a stream. A master that stalls loses it.
	Begin(stream Stream) (Turn, error)
	// Trim deletes the entries, and the mail, older than age.
	Trim(age time.Duration) error

	// Send leaves data for each of the named masters. A crash of the database may lose it.
	Send(to []string, data []byte) error
	// Receive takes some of what was left for a master, oldest first.
	Receive(to string) ([][]byte, error)

	// Hints receives when another master may have added to a stream or the mailbox. Hints can be lost.
	Hints(stream Stream) <-chan struct{}
	// Now reads the database's clock.
	Now() (time.Time, error)
}

// Turn is one master's lock on a stream. The store can be read as usual meanwhile.
type Turn interface {
	// Last is the number of the stream's newest entry, or 0.
	Last() int64
	// Commit applies a batch and appends entry Last+1, all or nothing, and ends the turn.
	Commit(batch *Batch, entry []byte) error
	// Abandon ends the turn, unless it has ended.
	Abandon()
}
