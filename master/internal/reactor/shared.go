package reactor

import (
	"cmp"
	"context"
	"slices"
	"time"

	"brine/jobs"
	"brine/master/internal/cluster"
)

// askTimeout is how long a master that has just died can delay a reaction.
const askTimeout = 2 * time.Second

// sharedChain is a chain on its way to the master that has the job's minion. It is empty for none.
type sharedChain struct {
	Origin    string   `msgpack:"origin"`
	Reactions []string `msgpack:"reactions"`
}

const causeTopic cluster.Topic[jobs.ID, sharedChain] = "cause"

func (c *causes) describe(id *jobs.ID) (shared sharedChain) {
	ctx, cancel := context.WithTimeout(context.Background(), askTimeout)
	defer cancel()
	for link := c.of(ctx, *id, true); link != nil; link = link.before {
		shared.Origin, shared.Reactions = link.name, append(shared.Reactions, link.reaction)
	}
	return shared
}

// fromOthers returns the chain of a job that another master's reaction started, or nil.
func (c *causes) fromOthers(ctx context.Context, node *cluster.Node, id jobs.ID) *chain {
	for _, master := range node.Others() {
		asking, cancel := context.WithTimeout(ctx, askTimeout)
		shared, err := causeTopic.Ask(asking, node, master, &id)
		if cancel(); err == nil && len(shared.Reactions) > 0 {
			return c.adopt(id, shared)
		}
	}
	return nil
}

func (c *causes) adopt(id jobs.ID, shared sharedChain) (cause *chain) {
	c.mu.Lock()
	defer c.mu.Unlock()
	from := cmp.Or(c.origins[shared.Origin], c.olderOrigins[shared.Origin], &origin{name: shared.Origin})
	for _, reaction := range slices.Backward(shared.Reactions) {
		cause = &chain{reaction, cause, from}
	}
	c.remember(id, cause)
	return cause
}
