// Package fleet knows which minions are connected and what grains they have, and selects them for targets.
//
// The gateway reports links with Attach, Greeted and Detach, and syndics report their minions with Relayed.
// Operators' calls read the fleet with Resolve, Statuses and Grains. Run saves presence and grains in the background.
//
// The fleet decides nothing about keys. Package keys tells it of each change through Committed and Loaded, and
// documents the lock order. Fleet.mu comes last in it, and is never held during a call to the store.
package fleet

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"brine/crypto"
	"brine/jobs"
	"brine/master/internal/cluster"
	"brine/master/internal/events"
	"brine/master/internal/store"
	"brine/transport"
)

// ErrKeyWithdrawn is why the link of a deleted, rejected or replaced key is closed.
var ErrKeyWithdrawn = errors.New("an operator withdrew the minion's key")

// Config is what a Fleet needs.
type Config struct {
	Store    store.Store
	Events   *events.Bus
	Sessions *crypto.SessionTable
	// Node is nil outside a cluster.
	Node *cluster.Node
	// Changed, if set, is called when a minion's key, presence or grains may have changed. started is true for a
	// new minion process. It must not block or call the Fleet.
	Changed func(id jobs.MinionID, started bool)
	Log     zerolog.Logger
}

// Fleet is safe for any number of goroutines.
type Fleet struct {
	Config
	// unsavedSignal wakes the goroutine that saves presence.
	unsavedSignal chan struct{}

	mu      sync.Mutex
	members map[jobs.MinionID]*member
	// accepted caches the members whose keys are accepted, sorted by id. It is nil when it is out of date.
	accepted []*member
	unsaved  map[*member]struct{}
	// elsewhere has the minions that are connected to other masters of the cluster.
	elsewhere map[jobs.MinionID]*store.Lease
}

// member is a minion id that has a key. Fleet.mu guards it.
type member struct {
	// key is shared with package keys, and is never modified.
	key   *store.Key
	known store.Minion
	// grains differ from storedGrains until they are saved.
	grains, storedGrains []byte
	first                firstGrains

	link *transport.MinionLink
	// greeted is set once the minion has said hello on link.
	greeted bool
	// relay is the link of the minion's syndic, while the minion is connected to that syndic.
	relay *transport.MinionLink
	// expected is when the minion last signed in, attached or left. Jobs wait for it for a while after that.
	expected time.Time
	conflict *Conflict
}

// New returns an empty fleet, for keys.Load to fill.
func New(config Config) *Fleet {
	f := &Fleet{
		Config:        config,
		unsavedSignal: make(chan struct{}, 1),
		members:       map[jobs.MinionID]*member{},
		unsaved:       map[*member]struct{}{},
		elsewhere:     map[jobs.MinionID]*store.Lease{},
	}
	if f.Node != nil {
		cloneTopic.Handle(f.Node, f.noteClone)
		probeTopic.Handle(f.Node, func(asked *probe) []bool {
			return f.probeHere(context.Background(), asked.Minions, asked.Timeout)
		})
	}
	return f
}

// Committed applies a batch that this master has stored. A deleted key loses its link and its session. The batch's
// presence and grains came from memory, which may be newer by now, so they are only marked as saved.
// The fleet keeps pointers to the batch's keys.
func (f *Fleet) Committed(batch *store.Batch) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.apply(batch)
}

// Loaded is Committed for a batch that was read from the store, at the start or after another master's commit.
// It also takes the presence and grains of the minions that are not connected here.
func (f *Fleet) Loaded(batch *store.Batch) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.apply(batch)
	for _, known := range batch.Minions {
		if m := f.members[known.ID]; m != nil && !m.isHere() {
			m.known = known
		}
	}
	for _, grains := range batch.Grains {
		if m := f.members[grains.ID]; m != nil && m.isHere() {
			// Either the link here is stale or those grains are. The next save finds out which.
			f.markUnsaved(m)
		} else if m != nil {
			m.grains = grains.Packed
		}
	}
}

func (f *Fleet) apply(batch *store.Batch) {
	for _, id := range batch.DeleteKeys {
		f.remove(id)
	}
	for i := range batch.Keys {
		f.setKey(&batch.Keys[i])
	}
	for _, grains := range batch.Grains {
		if m := f.members[grains.ID]; m != nil {
			m.storedGrains = grains.Packed
		}
	}
}

func (f *Fleet) setKey(key *store.Key) {
	m := f.members[key.ID]
	if m == nil {
		m = &member{known: store.Minion{ID: key.ID}}
		f.members[key.ID] = m
	}
	if m.key == nil || m.key.State != key.State || m.key.Claim.Key != key.Claim.Key {
		f.accepted, m.expected = nil, time.Now()
	}
	m.key = key
	f.changed(key.ID, false)
}

func (f *Fleet) remove(id jobs.MinionID) {
	f.Sessions.Drop(id)
	m := f.members[id]
	if m == nil {
		return
	}
	if m.link != nil {
		m.link.Close(ErrKeyWithdrawn)
	} else if m.relay != nil {
		// The syndic attaches again, and learns what has become of the id.
		m.relay.Close(ErrKeyWithdrawn)
	}
	f.accepted = nil
	delete(f.members, id)
	delete(f.unsaved, m)
	f.changed(id, false)
}

func (f *Fleet) changed(id jobs.MinionID, started bool) {
	if f.Changed != nil {
		f.Changed(id, started)
	}
}
