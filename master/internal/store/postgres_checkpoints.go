package store

import (
	"fmt"
	"sync"
	"time"
)

var errRewound = fmt.Errorf("%w, which has lost commits, as after a restore or a move to a standby that lagged",
	ErrBehind)

// checkpoint identifies an entry of a stream. After a rollback another entry may get the same number, but not the same
// time.
type checkpoint struct {
	number int64
	at     time.Time
}

// checkpoints has the newest entry of each stream that this master has seen. The zero value is ready.
type checkpoints struct {
	mu     sync.Mutex
	newest map[Stream]checkpoint
}

func (s *session) checkpoint(into *checkpoint, query string, args ...any) {
	s.each([]any{&into.number, &into.at}, func() error { return nil }, query, args...)
}

func (l *checkpoints) note(stream Stream, seen checkpoint) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.newest == nil {
		l.newest = map[Stream]checkpoint{}
	}
	if seen.number > l.newest[stream].number {
		l.newest[stream] = seen
	}
}

// lookFor queues a query. Once that is sent, check fails unless the stream still has this master's checkpoint, or has
// been trimmed past it.
func (l *checkpoints) lookFor(s *session, stream Stream) (check func() error) {
	l.mu.Lock()
	known := l.newest[stream]
	l.mu.Unlock()
	var found checkpoint
	s.checkpoint(&found, `SELECT number, at FROM brine_entries WHERE stream = $1 AND number >= $2
		ORDER BY number LIMIT 1`, stream, known.number)
	return func() error {
		if found.number < known.number || found.number == known.number && !found.at.Equal(known.at) {
			return errRewound
		}
		return nil
	}
}
