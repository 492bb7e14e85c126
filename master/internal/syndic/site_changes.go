package syndic

import (
	"context"
	"sync"

	"brine/jobs"
	"brine/master/internal/store"
	"brine/proto"
)

// Changes collects what has happened at a site that the upper master does not know yet. The fleet and the
// dispatcher write to it, and the Site reads it. It is safe for any number of goroutines.
type Changes struct {
	// news wakes the goroutine that sends the minion list, and localJobs the one that sends local jobs.
	news, localJobs signal

	mu sync.Mutex
	// minions has the minions that have changed, with true for a new minion process.
	minions map[jobs.MinionID]bool
	// relist is set when the whole minion list is to be sent.
	relist bool
	// sent is closed once the upper master has received what is now in minions.
	sent chan struct{}
}

// NewChanges returns an empty Changes.
func NewChanges() *Changes {
	return &Changes{
		news: newSignal(), localJobs: newSignal(), minions: map[jobs.MinionID]bool{}, sent: make(chan struct{}),
	}
}

// MinionChanged is for fleet.Config.Changed.
func (c *Changes) MinionChanged(id jobs.MinionID, started bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// Unknown hosts can make up any number of ids while the upper master is away, so the map has a limit.
	if started || len(c.minions) < proto.MaxSiteMinions {
		c.minions[id] = c.minions[id] || started
	} else {
		c.relist = true
	}
	c.news.raise()
}

// LocalJob is for dispatch.Config.LocalJob. It marks the result of a minion's local job as pending.
func (c *Changes) LocalJob(key jobs.Key) (mark store.Row, committed func()) {
	marks := store.Table[pendingMark]{Name: store.Syndic}
	return marks.Put(localPrefix+key.String(), &pendingMark{Upper: key, Local: key}), c.localJobs.raise
}

// listAgain has the whole minion list sent.
func (c *Changes) listAgain() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.relist = true
	c.news.raise()
}

// take returns the changes so far, and the channel to close once the upper master has them.
func (c *Changes) take() (whole bool, minions map[jobs.MinionID]bool, sent chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	whole, minions, sent = c.relist, c.minions, c.sent
	c.relist, c.minions, c.sent = false, map[jobs.MinionID]bool{}, make(chan struct{})
	return whole, minions, sent
}

// awaitSent returns once the upper master knows every minion that there is now, and so accepts their results
// and events. It reports false if ctx ended first.
func (c *Changes) awaitSent(ctx context.Context) bool {
	c.mu.Lock()
	sent := c.sent
	c.mu.Unlock()
	c.news.raise()
	select {
	case <-sent:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
