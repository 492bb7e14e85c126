package gateway

import (
	"sync"
	"time"

	"brine/proto"
)

// startHold is the longest that a minion's start event waits for its mine.
const startHold = 10 * time.Second

// greet lets a minion that says so fill its mine before anybody reacts to its start.
func (c *conversation) greet(hello *proto.Hello) {
	c.Fleet.Greeted(c.link, hello)
	if !hello.First || !hello.MineFollows {
		return
	}
	id, fleet := c.link.Session().Minion, c.Fleet
	announce := sync.OnceFunc(func() { fleet.AnnounceStart(id) })
	c.heldStart.Store(&announce)
	time.AfterFunc(startHold, announce)
}

func (c *conversation) releaseStart() {
	if announce := c.heldStart.Swap(nil); announce != nil {
		(*announce)()
	}
}
