// Package keys decides which minions may connect. It holds the minions' keys, the join tokens, the ids that
// syndics speak for, and the master's own keys.
//
// Load returns the Registry. The gateway asks Admit about each sign-in, and operators use ChangeKeys, IssueToken
// and Registry.Master. Every change is committed to the store first. It is then applied here and to the
// fleet.Fleet before the call returns, so a deleted key has lost its link and its session by then. The other
// masters of a cluster apply it from the cluster's stream, and IsAccepted and IfStillAccepted read that stream
// before they answer.
//
// Locks are taken in this order:
//
//  1. Registry.deciding
//  2. the lock of one minion id (lockID)
//  3. committer.commitMu, and then the database's lock on the stream
//  4. Registry.mu
//  5. the fleet's lock
//
// The last two are never held during a commit. The fleet never calls the Registry while it holds its own lock.
package keys

import (
	"sync"

	"github.com/rs/zerolog"

	"brine/crypto"
	"brine/internal/config"
	"brine/jobs"
	"brine/master/internal/cluster"
	"brine/master/internal/events"
	"brine/master/internal/fleet"
	"brine/master/internal/revocation"
	"brine/master/internal/store"
)

// Config is what a Registry needs.
type Config struct {
	Store  store.Store
	Events *events.Bus
	// Fleet is told of every change to a key.
	Fleet *fleet.Fleet
	// KeyFile holds the master's own keys.
	KeyFile string
	// UseKeys, if set, is given the file's keys before one of them comes into force. An error prevents that.
	UseKeys func(inFile crypto.Keyring, inForce *crypto.Identity) error
	// Node is nil outside a cluster.
	Node *cluster.Node
	// Revocations records the keys that are withdrawn or retired. It may be nil.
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

// Registry holds the minions' keys and the join tokens. It is safe for any number of goroutines.
type Registry struct {
	Config
	// Master holds the master's own keys.
	Master *MasterKeys
	committer
	// deletions is the channel that Deletions returns.
	deletions chan struct{}

	// deciding is held exclusively during an operator's change. Sign-ins share it, so that thousands of them can
	// go into one commit.
	deciding sync.RWMutex

	mu     sync.Mutex
	policy Policy
	// keys are shared with the fleet, so a key is replaced and never modified.
	keys map[jobs.MinionID]*store.Key
	// pending counts the keys that wait for an operator.
	pending int
	tokens  joinTokens
	// waiters has a channel for each pending key whose minion waits. It is closed when the key changes.
	waiters map[jobs.MinionID]chan struct{}
	// busy has a channel for each id whose sign-in is being decided. It is closed after the decision.
	busy map[jobs.MinionID]chan struct{}
}

// Load reads the keys, tokens, presence and grains from the store, and the master's keys from their file.
// It fills config.Fleet, which must be new.
func Load(config Config, policy Policy) (r *Registry, err error) {
	r = &Registry{
		Config:    config,
		deletions: make(chan struct{}, 1),
		policy:    policy,
		keys:      map[jobs.MinionID]*store.Key{},
		tokens:    joinTokens{},
		waiters:   map[jobs.MinionID]chan struct{}{},
		busy:      map[jobs.MinionID]chan struct{}{},
	}
	if r.Node == nil {
		return r, r.load()
	}
	r.stream, err = cluster.OpenLog(r.Node, store.FleetStream, r.load, r.applyFromStream)
	return r, err
}

func (r *Registry) load() error {
	stored, err := r.Store.Fleet()
	if err != nil {
		return err
	}
	r.applyStored(&entry{Keys: stored.Keys, Minions: stored.Minions, Grains: stored.Grains, Tokens: stored.Tokens})
	r.warnOfOpenTokens()
	r.Master, err = loadMasterKeys(r, len(stored.Keys) > 0)
	return err
}

// SetPolicy applies a reloaded configuration, also to the minions that are waiting.
func (r *Registry) SetPolicy(policy Policy) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if policy.AutoAccept && !r.policy.AutoAccept {
		for id := range r.waiters {
			r.wake(id)
		}
	}
	r.disconnectChangedSyndics(policy)
	r.policy = policy
}

// setKey applies a committed key, or with nil its deletion. The caller holds mu.
func (r *Registry) setKey(id jobs.MinionID, key *store.Key) {
	old := r.keys[id]
	if old != nil && old.State == store.Pending {
		r.pending--
	}
	if old == nil || key == nil || old.State != key.State || old.Claim.Key != key.Claim.Key {
		r.wake(id)
	}
	if key == nil {
		delete(r.keys, id)
		return
	}
	if key.State == store.Pending {
		r.pending++
	}
	r.keys[id] = key
}

// wake makes a waiting minion sign in again. The caller holds mu.
func (r *Registry) wake(id jobs.MinionID) {
	if waiter := r.waiters[id]; waiter != nil {
		close(waiter)
		delete(r.waiters, id)
	}
}

// lockID lets one sign-in at a time decide about an id.
func (r *Registry) lockID(id jobs.MinionID) (unlock func()) {
	done := make(chan struct{})
	for {
		r.mu.Lock()
		other := r.busy[id]
		if other == nil {
			r.busy[id] = done
		}
		r.mu.Unlock()
		if other == nil {
			break
		}
		<-other
	}
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.busy, id)
		close(done)
	}
}
