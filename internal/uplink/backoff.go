package uplink

import (
	"math/rand/v2"
	"time"
)

const (
	firstDelay = 100 * time.Millisecond
	maxDelay   = 10 * time.Second
)

// backoff grows by half each time, so that the wait is about a third of the
// outage so far: a short outage ends quickly, and a long one causes few attempts.
type backoff struct {
	ceiling time.Duration
}

// next returns a random delay between half the ceiling and all of it.
func (b *backoff) next() time.Duration {
	b.ceiling = min(max(b.ceiling*3/2, firstDelay), maxDelay)
	return b.ceiling - rand.N(b.ceiling/2)
}
