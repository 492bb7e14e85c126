package keys

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"brine/internal/platform/groupcommit"
	"brine/jobs"
	"brine/master/internal/cluster"
	"brine/master/internal/revocation"
	"brine/master/internal/store"
)

// change is a decision that has to be stored. Both of its functions are called with Registry.mu held.
type change struct {
	// plan returns what to store, or nil. In a cluster it sees what every master has decided.
	plan func() (*store.Batch, error)
	// settle, if set, is called with the outcome of the commit, just before the batch is applied.
	settle func(error)

	batch *store.Batch
	err   error
}

// entry is one commit in the cluster's stream: the keys, tokens, presence and grains of a store.Batch.
type entry struct {
	DeleteKeys   []jobs.MinionID   `msgpack:"delete_keys,omitempty"`
	Keys         []store.Key       `msgpack:"keys,omitempty"`
	Minions      []store.Minion    `msgpack:"minions,omitempty"`
	Grains       []store.Grains    `msgpack:"grains,omitempty"`
	Tokens       []store.Token     `msgpack:"tokens,omitempty"`
	SpendTokens  []store.TokenHash `msgpack:"spend_tokens,omitempty"`
	DeleteTokens []store.TokenHash `msgpack:"delete_tokens,omitempty"`
	// Decided is the revocation.Record.Decided of the keys that the entry withdraws.
	Decided time.Time `msgpack:"decided,omitempty"`
}

func (e *entry) add(batch *store.Batch) *entry {
	e.DeleteKeys, e.Keys = append(e.DeleteKeys, batch.DeleteKeys...), append(e.Keys, batch.Keys...)
	e.Minions, e.Grains = append(e.Minions, batch.Minions...), append(e.Grains, batch.Grains...)
	e.Tokens, e.SpendTokens = append(e.Tokens, batch.Tokens...), append(e.SpendTokens, batch.SpendTokens...)
	e.DeleteTokens = append(e.DeleteTokens, batch.DeleteTokens...)
	return e
}

func (e *entry) batch() *store.Batch {
	return &store.Batch{
		DeleteKeys: e.DeleteKeys, Keys: e.Keys, Minions: e.Minions, Grains: e.Grains,
		Tokens: e.Tokens, SpendTokens: e.SpendTokens, DeleteTokens: e.DeleteTokens,
	}
}

// committer lets the changes that arrive during one commit share the next.
type committer struct {
	// commitMu is held while changes are committed or read from the stream, until they are applied.
	commitMu sync.Mutex
	// stream is nil outside a cluster.
	stream *cluster.Log[entry]
	// syncs counts the times that Sync began to read the stream.
	syncs atomic.Int64
	// syncErr is how the last Sync ended. commitMu guards it.
	syncErr error

	changes groupcommit.Queue[*change]
}

// commit decides a change, stores it and applies it.
func (r *Registry) commit(own *change) error {
	r.changes.Commit(own, r.commitGroup)
	return own.err
}

func (r *Registry) commitGroup(group []*change) {
	r.commitMu.Lock()
	defer r.commitMu.Unlock()
	write := func(batch *store.Batch, _ *entry) error { return r.Store.Commit(batch) }
	if r.stream != nil {
		turn, err := r.stream.Begin()
		if err != nil {
			for _, each := range group {
				each.err = err
			}
			return
		}
		defer turn.Abandon()
		write = turn.Commit
	}
	var all entry
	var planned []*change
	r.mu.Lock()
	for _, each := range group {
		if each.batch, each.err = each.plan(); each.batch != nil {
			all.add(each.batch)
			planned = append(planned, each)
		}
	}
	if r.Node != nil {
		all.Decided = r.Node.Now()
	}
	records := r.keyRecordsOf(&all)
	r.mu.Unlock()
	if len(planned) == 0 {
		return
	}
	batch := all.batch()
	batch.Rows = revocation.DecisionRows(records)
	err := write(batch, &all)
	r.mu.Lock()
	for _, each := range planned {
		if each.err = err; each.settle != nil {
			each.settle(err)
		}
	}
	if err != nil {
		r.mu.Unlock()
		return
	}
	records = append(records, r.tokens.recordsOf(&all)...)
	r.applyKeys(&all)
	r.Fleet.Committed(batch)
	r.mu.Unlock()
	r.Revocations.Note(records...)
}

// applyKeys applies an entry's keys and tokens. The caller holds mu.
func (r *Registry) applyKeys(e *entry) {
	for _, id := range e.DeleteKeys {
		r.setKey(id, nil)
	}
	for i := range e.Keys {
		r.setKey(e.Keys[i].ID, &e.Keys[i])
	}
	r.tokens.apply(e)
}

// applyStored applies what was read from the store, at the start or after another master's commit.
func (r *Registry) applyStored(e *entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.applyKeys(e)
	r.Fleet.Loaded(e.batch())
	if len(e.DeleteKeys) > 0 {
		select {
		case r.deletions <- struct{}{}:
		default:
		}
	}
}

// Deletions receives a value after the cluster's stream has brought the deletion of a key. It has one reader.
func (r *Registry) Deletions() <-chan struct{} { return r.deletions }

// SavePresence is the fleet.SaveFunc. Presence and grains share the keys' commits and their stream, so that a late
// write cannot bring back a minion whose key was deleted.
func (r *Registry) SavePresence(prepare func() error, collect func() *store.Batch) error {
	r.deciding.RLock()
	defer r.deciding.RUnlock()
	if err := prepare(); err != nil {
		return err
	}
	return r.commit(&change{plan: func() (*store.Batch, error) { return collect(), nil }})
}

// Sync applies what the other masters of a cluster have committed before this call. Callers that arrive during one
// read of the database share the next.
func (r *Registry) Sync() error {
	if r.stream == nil {
		return nil
	}
	begun := r.syncs.Load()
	r.commitMu.Lock()
	defer r.commitMu.Unlock()
	if r.syncs.Load() == begun {
		r.syncs.Add(1)
		r.syncErr = r.stream.CatchUp()
	}
	return r.syncErr
}

// Follow applies the other masters' changes as they come, until ctx ends. It is only for a cluster.
func (r *Registry) Follow(ctx context.Context) {
	poll := time.NewTicker(cluster.PollInterval)
	defer poll.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-r.stream.Hints():
		case <-poll.C:
		}
		// The node's heartbeat logs a database that cannot be reached.
		_ = r.Sync()
	}
}
