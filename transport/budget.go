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
	// short, modest and huge are separate pools for messages that are received into memory, so that a message never
	// waits behind a much larger one. A huge message uses memory only if the spool is full.
	short, modest, huge *share
	// loaded is the pool for messages that are read back from the spool. A slow link can never hold it.
	loaded *share
}

func newBudget() *budget {
	return &budget{
		short: newShare(shortBudget), modest: newShare(modestBudget), huge: newShare(hugeBudget),
		loaded: newShare(loadedBudget),
	}
}

// arriving returns the pool for a message that is received into memory. A nil budget returns nil.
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

// share is a pool of memory, granted first come, first served. A nil share has no limit.
type share struct {
	*semaphore.Weighted
	size    int64
	waiting atomic.Int32
}

func newShare(size int64) *share { return &share{Weighted: semaphore.NewWeighted(size), size: size} }

// reserve waits until size bytes are free or ctx ends. A size above the pool's total reserves the whole pool.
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
