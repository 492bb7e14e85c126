// Package cluster lets masters that share a database act as one.
//
// Join returns this master's Node, and Run keeps up its heartbeat. A part of the master that keeps state in memory
// opens a Log on a stream. Messages that may be lost, such as live output, go through a Topic.
//
// There is no leader and no consensus protocol. Each master has the same state in memory, and changes it only in a
// turn: it takes the database's lock on a stream, applies what the others have appended, decides, and commits the
// tables and one new entry together. So the cluster decides as a single master would, and a master that stalls or dies
// cannot have decided anything that the others do not see.
package cluster

import (
	"fmt"

	"github.com/vmihailenco/msgpack/v5"

	"brine/master/internal/store"
)

// Log is one master's position in a stream. One goroutine uses it at a time.
type Log[Entry any] struct {
	node   *Node
	stream store.Stream
	apply  func(*Entry)
	last   int64
}

// OpenLog calls load, which reads the tables, while it holds the stream's lock. apply is then called for each entry
// that another master appends.
func OpenLog[Entry any](node *Node, stream store.Stream, load func() error, apply func(*Entry)) (*Log[Entry], error) {
	turn, err := node.store.Begin(stream)
	if err != nil {
		return nil, err
	}
	defer turn.Abandon()
	if err := load(); err != nil {
		return nil, err
	}
	// If this master stalled and lost the lock, load may have seen the effects of later entries.
	later, err := node.store.Entries(stream, turn.Last())
	if err == nil && len(later) > 0 {
		err = fmt.Errorf("%w: it lost its turn while it read %s", store.ErrUnavailable, stream)
	}
	return &Log[Entry]{node: node, stream: stream, apply: apply, last: turn.Last()}, err
}

// Hints receives when there may be something to catch up with.
func (l *Log[Entry]) Hints() <-chan struct{} { return l.node.store.Hints(l.stream) }

// CatchUp applies the entries that are new.
func (l *Log[Entry]) CatchUp() error {
	for {
		if more, err := l.readPage(); !more || err != nil {
			return err
		}
	}
}

func (l *Log[Entry]) readPage() (more bool, err error) {
	entries, err := l.node.store.Entries(l.stream, l.last)
	for _, stored := range entries {
		var entry Entry
		if err := msgpack.Unmarshal(stored.Data, &entry); err != nil {
			return false, l.node.check(fmt.Errorf("%w: entry %d of %s cannot be read: %w", store.ErrBehind,
				stored.Number, l.stream, err))
		}
		l.apply(&entry)
		l.last = stored.Number
	}
	return len(entries) > 0, l.node.check(err)
}

// Turn is the right to append one entry.
type Turn[Entry any] struct {
	store.Turn
	log *Log[Entry]
}

// Begin returns once this master is up to date, and no other can append.
func (l *Log[Entry]) Begin() (*Turn[Entry], error) {
	turn, err := l.node.store.Begin(l.stream)
	if err != nil {
		return nil, l.node.check(err)
	}
	for l.last != turn.Last() {
		more, err := l.readPage()
		if err == nil && !more {
			err = l.node.check(store.ErrBehind)
		}
		if err != nil {
			turn.Abandon()
			return nil, err
		}
	}
	return &Turn[Entry]{turn, l}, nil
}

// Commit stores a batch, and appends the entry that tells the other masters of it. After an error the caller undoes
// the change in memory. If the commit did happen, the entry is later applied like another master's.
func (t *Turn[Entry]) Commit(batch *store.Batch, entry *Entry) error {
	data, err := msgpack.Marshal(entry)
	if err != nil {
		t.Abandon()
		return err
	}
	if err := t.Turn.Commit(batch, data); err != nil {
		return err
	}
	t.log.last++
	return nil
}
