package transport

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"brine/proto"
)

const (
	// modestMessage is the size of the largest Hello, and of most large results.
	modestMessage = 4 << 20
	shortBudget   = 64 << 20
	modestBudget  = 32 * modestMessage
	hugeBudget    = proto.MaxMessage
	loadedBudget  = 64 << 20
)

// budget bounds the memory of the large messages from all minions.
type budget struct {
	// short, modest and huge are for messages that arrive in memory, so that none waits for a much larger one.
	// A huge one does so only if the spool has no room.
	short, modest, huge *share
	// loaded is for messages that are read from the spool, so no slow link ever holds it.
	loaded *share
}

func newBudget() *budget {
	return &budget{
		short: newShare(shortBudget), modest: newShare(modestBudget), huge: newShare(hugeBudget),
		loaded: newShare(loadedBudget),
	}
}

// arriving returns the share for a message that arrives in memory. A nil budget has the nil share.
func (b *budget) arriving(size int64) *share {
	switch {
	case b == nil:
		return nil
	case size <= proto.ChunkSize:
		return b.short
	case size <= modestMessage:
		return b.modest
	default:
		return b.huge
	}
}

// share is some bytes of memory, given out in the order of asking. The nil share has no limit.
type share struct {
	*semaphore.Weighted
	size    int64
	waiting atomic.Int32
}

func newShare(size int64) *share { return &share{Weighted: semaphore.NewWeighted(size), size: size} }

// reserve returns when size bytes are free, or ctx has ended. More than there is takes all of it.
func (s *share) reserve(ctx context.Context, size int64) (release func()) {
	if s == nil {
		return func() {}
	}
	if size = min(size, s.size); !s.TryAcquire(size) {
		s.waiting.Add(1)
		defer s.waiting.Add(-1)
		if s.Acquire(ctx, size) != nil {
			return func() {}
		}
	}
	return sync.OnceFunc(func() { s.Release(size) })
}

// isWanted reports whether a message waits for memory.
func (s *share) isWanted() bool { return s != nil && s.waiting.Load() > 0 }
