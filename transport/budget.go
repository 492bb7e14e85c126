package transport

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"

	"brine/proto"
)

const (
	// modestMessage is the size of the largest Hello, and of most large results.
	modestMessage = 4 << 20
	modestBudget  = 32 * modestMessage
	hugeBudget    = 2 * proto.MaxMessage
)

// budget bounds the memory of the large messages from all minions. Modest ones
// have a share of their own, since two huge ones on slow links can hold the
// other share for hours.
type budget struct {
	modest, huge *semaphore.Weighted
}

func newBudget() *budget {
	return &budget{modest: semaphore.NewWeighted(modestBudget), huge: semaphore.NewWeighted(hugeBudget)}
}

// reserve returns when size bytes are free, or ctx has ended. A nil budget has no limit.
func (b *budget) reserve(ctx context.Context, size int64) (release func()) {
	if b == nil {
		return func() {}
	}
	share := b.huge
	if size <= modestMessage {
		share = b.modest
	}
	if share.Acquire(ctx, size) != nil {
		return func() {}
	}
	return sync.OnceFunc(func() { share.Release(size) })
}
