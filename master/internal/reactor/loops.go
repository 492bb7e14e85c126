package reactor

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"brine/jobs"
)

const (
	// maxRepeats is how often, in all that follows from one event, a reaction may follow from itself.
	// One count for all branches keeps a loop over many minions from multiplying.
	maxRepeats = 10
	// remembered is how many of the latest jobs are known for certain, and twice as many are at most.
	remembered = 50_000
)

// chain is the reactions that led to a job, last first.
type chain struct {
	reaction string
	before   *chain
	*origin
}

// origin is what all the chains that follow from one event share. Each master of a cluster has its own count.
type origin struct {
	name    string
	repeats atomic.Int64
}

// extend returns the chain of a reaction to an event of c, which may be nil. It returns nil for a loop.
func (c *chain) extend(reaction string) *chain {
	if c == nil {
		return &chain{reaction: reaction, origin: &origin{name: rand.Text()}}
	}
	for link := c; link != nil; link = link.before {
		if link.reaction == reaction {
			if c.repeats.Add(1) > maxRepeats {
				return nil
			}
			return c
		}
	}
	return &chain{reaction, c, c.origin}
}

// causes remembers the chains of the jobs that reactions started. The zero value is ready.
type causes struct {
	mu           sync.Mutex
	newer, older map[jobs.ID]*chain
	// origins and olderOrigins have those of newer and older, by name.
	origins, olderOrigins map[string]*origin
	// starting has a channel for each job whose id is not known yet.
	starting map[chan struct{}]bool
}

// begin is called before a job is submitted, and its result after that, with no id if it failed.
func (c *causes) begin(cause *chain) (started func(jobs.ID)) {
	done := make(chan struct{})
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.starting == nil {
		c.starting = map[chan struct{}]bool{}
	}
	c.starting[done] = true
	return func(id jobs.ID) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if id != "" {
			c.remember(id, cause)
		}
		delete(c.starting, done)
		close(done)
	}
}

// remember must be called with mu held.
func (c *causes) remember(id jobs.ID, cause *chain) {
	if c.newer == nil || len(c.newer) >= remembered {
		c.older, c.newer, c.olderOrigins, c.origins = c.newer, map[jobs.ID]*chain{}, c.origins, map[string]*origin{}
	}
	if c.newer[id] = cause; cause != nil {
		c.origins[cause.name] = cause.origin
	}
}

// of returns the chain of a job, or nil. A job's first events can come before its id
// does, so if it may be a reaction's, of waits for the jobs that are being started.
func (c *causes) of(ctx context.Context, id jobs.ID, mayBeStarting bool) *chain {
	cause, starting := c.find(id, mayBeStarting)
	for _, done := range starting {
		select {
		case <-done:
		case <-ctx.Done():
		}
		if cause, _ = c.find(id, false); cause != nil {
			break
		}
	}
	return cause
}

func (c *causes) find(id jobs.ID, listStarting bool) (cause *chain, starting []chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cause = c.newer[id]; cause == nil {
		cause = c.older[id]
	}
	if cause == nil && listStarting {
		starting = slices.Collect(maps.Keys(c.starting))
	}
	return cause, starting
}
