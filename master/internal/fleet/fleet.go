// Package fleet knows the minions: whose keys are accepted, and who is connected.
//
// Locks are taken in this order: Fleet.deciding, a minion's turn (lockID), committer.turn, Fleet.mu.
// Only mu is never held across a commit.
package fleet

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"brine/crypto"
	"brine/internal/config"
	"brine/jobs"
	"brine/master/internal/cluster"
	"brine/master/internal/events"
	"brine/master/internal/pillars"
	"brine/master/internal/revocation"
	"brine/master/internal/store"
	"brine/transport"
)

// Config is what a Fleet needs.
type Config struct {
	Store    store.Store
	Events   *events.Bus
	Sessions *crypto.SessionTable
	Pillars  *pillars.Service
	// KeyFile holds the master's own keys.
	KeyFile string
	// UseKeys, if set, is told of the file's keys before one comes into force, and may refuse.
	UseKeys func(filed crypto.Keyring, inForce *crypto.Identity) error
	// Node is nil for a master that is alone.
	Node *cluster.Node
	// KeysDeleted, which must not block, is told when the cluster's stream brings a deletion.
	KeysDeleted func()
	// Revocations, which may be nil, is told of the keys that are withdrawn or retired.
	Revocations *revocation.Log
	Log         zerolog.Logger
}

// Policy is the part of the configuration that can change while the master runs.
type Policy struct {
	AutoAccept bool
	Autoreject *config.Autoreject
	// MaxPending caps the keys that wait for an operator.
	MaxPending int
	// OrderMasters admits syndics, and Allow has the globs of the ids that each may speak for.
	OrderMasters bool
	Allow        map[jobs.MinionID][]string
}

// Fleet is safe for any number of goroutines.
type Fleet struct {
	Config
	// keyring starts with the key that minions are to pin, and filed is in the order of KeyFile.
	keyring, filed atomic.Pointer[crypto.Keyring]
	committer

	// deciding is held exclusively by an operator's change, and shared by sign-ins,
	// so that thousands of those can share one commit.
	deciding sync.RWMutex
	// unsavedSignal wakes the goroutine that saves presence.
	unsavedSignal chan struct{}

	mu      sync.Mutex
	policy  Policy
	members map[jobs.MinionID]*member
	// accepted is sorted. It is nil when it must be made again.
	accepted []*member
	pending  int
	tokens   map[store.TokenHash]*store.Token
	// busy has the ids that a sign-in is deciding, each with a channel that is closed after.
	busy    map[jobs.MinionID]chan struct{}
	unsaved map[*member]struct{}
	// elsewhere has the minions whose links other masters hold.
	elsewhere map[jobs.MinionID]*store.Lease
	changed   func(id jobs.MinionID, started bool)
}

// member is a minion id that has a key. Fleet.mu guards it.
type member struct {
	key store.Key
	// decided is closed when key changes. It is nil while nobody waits.
	decided chan struct{}

	known store.Minion
	// grains differ from storedGrains until they are saved.
	grains, storedGrains []byte
	first                firstGrains

	link    *transport.MinionLink
	greeted bool
	// relay is the link of the minion's syndic, while that leads to it.
	relay *transport.MinionLink
	// expected is the last time that the minion was seen coming or going.
	expected time.Time
	conflict *Conflict
}

// Load reads the fleet from the store, and the master's keys from their file.
func Load(config Config, policy Policy) (*Fleet, error) {
	f := &Fleet{
		Config:        config,
		unsavedSignal: make(chan struct{}, 1),
		policy:        policy,
		members:       map[jobs.MinionID]*member{},
		tokens:        map[store.TokenHash]*store.Token{},
		busy:          map[jobs.MinionID]chan struct{}{},
		unsaved:       map[*member]struct{}{},
		elsewhere:     map[jobs.MinionID]*store.Lease{},
		changed:       func(jobs.MinionID, bool) {},
	}
	if f.Node != nil {
		return f, f.join()
	}
	return f, f.load()
}

func (f *Fleet) load() error {
	stored, err := f.Store.Fleet()
	if err != nil {
		return err
	}
	f.applyEntry(&entry{Keys: stored.Keys, Minions: stored.Minions, Grains: stored.Grains, Tokens: stored.Tokens})
	f.warnOfOpenTokens()
	return f.loadKeyring(len(stored.Keys) > 0)
}

// SetPolicy applies a reloaded configuration, also to the minions that are waiting.
func (f *Fleet) SetPolicy(policy Policy) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if policy.AutoAccept && !f.policy.AutoAccept {
		for _, m := range f.members {
			m.wake()
		}
	}
	f.reviewSyndics(policy)
	f.policy = policy
}

// setKey applies a committed key. The caller holds mu.
func (f *Fleet) setKey(key store.Key) *member {
	m := f.members[key.ID]
	if m == nil {
		m = &member{known: store.Minion{ID: key.ID}}
		f.members[key.ID] = m
	}
	if m.key.State != key.State || m.key.Claim.Key != key.Claim.Key {
		f.uncount(m)
		m.expected = time.Now()
		if key.State == store.Pending {
			f.pending++
		}
	}
	m.key = key
	f.changed(key.ID, false)
	return m
}

// removeKey applies a committed deletion. The caller holds mu.
func (f *Fleet) removeKey(id jobs.MinionID) {
	if m := f.members[id]; m != nil {
		f.uncount(m)
		delete(f.members, id)
		delete(f.unsaved, m)
		f.changed(id, false)
	}
}

func (f *Fleet) uncount(m *member) {
	if m.key.State == store.Pending {
		f.pending--
	}
	f.accepted = nil
	m.wake()
}

func (m *member) wake() {
	if m.decided != nil {
		close(m.decided)
		m.decided = nil
	}
}

// lockID gives one sign-in at a time the say over an id.
func (f *Fleet) lockID(id jobs.MinionID) (unlock func()) {
	done := make(chan struct{})
	for {
		f.mu.Lock()
		other := f.busy[id]
		if other == nil {
			f.busy[id] = done
		}
		f.mu.Unlock()
		if other == nil {
			break
		}
		<-other
	}
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.busy, id)
		close(done)
	}
}
