package transport

import (
	"runtime"
	"sync"
)

// crew writes for all of a master's peers with a few goroutines. A job for the
// whole fleet would otherwise start one for each, and each would grow a stack
// for a single write. The crew never waits for a socket.
type crew struct {
	mu            sync.Mutex
	waiting       []*peer
	workers, most int
}

func newCrew() *crew { return &crew{most: runtime.GOMAXPROCS(0)} }

func (c *crew) add(p *peer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting = append(c.waiting, p)
	if c.workers < min(len(c.waiting), c.most) {
		c.workers++
		go c.work()
	}
}

func (c *crew) work() {
	for p := c.next(); p != nil; p = c.next() {
		p.write(false)
	}
}

func (c *crew) next() *peer {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.waiting) == 0 {
		c.waiting = nil
		c.workers--
		return nil
	}
	p := c.waiting[0]
	c.waiting[0], c.waiting = nil, c.waiting[1:]
	return p
}
