package gateway

import (
	"sync"
	"time"

	"brine/proto"
)

// startHold is the longest that a minion's start event waits for its mine.
const startHold = 10 * time.Second

// greet records a hello. If the minion says that its mine follows, its start event waits for that, so that reactions
// to the event can read the mine.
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
