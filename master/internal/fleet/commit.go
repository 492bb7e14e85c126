package fleet

import (
	"sync"
	"sync/atomic"

	"brine/internal/platform/groupcommit"
	"brine/jobs"
	"brine/master/internal/cluster"
	"brine/master/internal/revocation"
	"brine/master/internal/store"
)

// change is a decision that has to be stored. Both its functions hold Fleet.mu.
type change struct {
	// plan returns what to store, or nil. In a cluster it sees what every master has decided.
	plan func() (*store.Batch, error)
	// settle, if set, follows the commit of a batch, and comes just before that is applied.
	settle func(error)

	batch *store.Batch
	err   error
}

// entry is the fleet's part of a store.Batch, as the other masters of a cluster learn of it.
type entry struct {
	DeleteKeys   []jobs.MinionID   `msgpack:"delete_keys,omitempty"`
	Keys         []store.Key       `msgpack:"keys,omitempty"`
	Minions      []store.Minion    `msgpack:"minions,omitempty"`
	Grains       []store.Grains    `msgpack:"grains,omitempty"`
	Tokens       []store.Token     `msgpack:"tokens,omitempty"`
	SpendTokens  []store.TokenHash `msgpack:"spend_tokens,omitempty"`
	DeleteTokens []store.TokenHash `msgpack:"delete_tokens,omitempty"`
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
	// turn is held while changes are committed, or taken from log.
	turn sync.Mutex
	// log is nil outside a cluster.
	log *cluster.Log[entry]
	// syncs counts the times that Sync began to read the log, and syncErr, under turn, is how the last one ended.
	syncs   atomic.Int64
	syncErr error

	changes groupcommit.Queue[*change]
}

// commit decides a change, stores it and applies it.
func (f *Fleet) commit(own *change) error {
	f.changes.Commit(own, f.commitGroup)
	return own.err
}

func (f *Fleet) commitGroup(group []*change) {
	f.turn.Lock()
	defer f.turn.Unlock()
	write := func(all *entry) error { return f.Store.Commit(all.batch()) }
	if f.log != nil {
		turn, err := f.log.Begin()
		if err != nil {
			for _, each := range group {
				each.err = err
			}
			return
		}
		defer turn.Abandon()
		write = func(all *entry) error { return turn.Commit(all.batch(), all) }
	}
	var all entry
	var planned []*change
	f.mu.Lock()
	for _, each := range group {
		if each.batch, each.err = each.plan(); each.batch != nil {
			all.add(each.batch)
			planned = append(planned, each)
		}
	}
	f.mu.Unlock()
	if len(planned) == 0 {
		return
	}
	err := write(&all)
	var words []revocation.Word
	f.mu.Lock()
	for _, each := range planned {
		if each.err = err; each.settle != nil {
			each.settle(err)
		}
	}
	if err == nil {
		words = f.wordsOf(&all)
		f.applyKeys(&all)
	}
	f.mu.Unlock()
	f.Revocations.Note(words...)
}

// applyKeys holds mu. Presence and grains are left out: they are saved from memory, which may since have moved on.
func (f *Fleet) applyKeys(e *entry) {
	for _, id := range e.DeleteKeys {
		if m := f.members[id]; m != nil && m.link != nil {
			m.link.Close(errKeyWithdrawn)
		} else if m != nil && m.relay != nil {
			// The syndic attaches again, and learns what has become of the id.
			m.relay.Close(errKeyWithdrawn)
		}
		f.Sessions.Drop(id)
		f.removeKey(id)
	}
	for _, key := range e.Keys {
		f.setKey(key)
	}
	for _, grains := range e.Grains {
		if m := f.members[grains.ID]; m != nil {
			m.storedGrains = grains.Packed
		}
	}
	for _, token := range e.Tokens {
		f.tokens[token.Hash] = &token
	}
	for _, hash := range e.SpendTokens {
		if token := f.tokens[hash]; token != nil {
			token.UsesLeft--
		}
	}
	for _, hash := range e.DeleteTokens {
		delete(f.tokens, hash)
	}
}

// applyEntry takes in what is stored, at the start or from another master.
func (f *Fleet) applyEntry(e *entry) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.applyKeys(e)
	if len(e.DeleteKeys) > 0 {
		f.KeysDeleted()
	}
	for _, known := range e.Minions {
		if m := f.members[known.ID]; m != nil && !m.isHere() {
			m.known = known
		}
	}
	for _, grains := range e.Grains {
		if m := f.members[grains.ID]; m != nil && m.isHere() {
			// Either the link here is stale or those grains are. The save finds out which.
			f.markUnsaved(m)
		} else if m != nil {
			m.grains = grains.Packed
		}
	}
}

// Sync takes in what the other masters of a cluster have decided before this call.
// The callers that arrive during one reading of the database share the next.
func (f *Fleet) Sync() error {
	if f.log == nil {
		return nil
	}
	begun := f.syncs.Load()
	f.turn.Lock()
	defer f.turn.Unlock()
	if f.syncs.Load() == begun {
		f.syncs.Add(1)
		f.syncErr = f.log.CatchUp()
	}
	return f.syncErr
}
