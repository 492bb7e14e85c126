// Package store keeps everything that a master must not forget, except its own key.
//
// Store is the interface. Bolt implements it in one file, for a single master. Postgres implements it, and Shared, for
// a cluster. Every write is a Batch, which is committed whole or not at all. To store a new kind of small record, add
// a TableName and use a Table: neither implementation needs a change. The tests in suite_*_test.go run on both.
package store

import (
	"errors"
	"time"

	"brine/crypto"
	"brine/jobs"
	"brine/proto"
)

// ErrNotFound means that the store has no such job, target or row.
var ErrNotFound = errors.New("not found")

// Store is safe for any number of goroutines.
type Store interface {
	JobReader

	// Commit applies all of a batch or none of it, and returns once that is durable.
	Commit(batch *Batch) error

	// Fleet returns every key, minion and join token.
	Fleet() (Fleet, error)

	// LastJobID returns the greatest id that the master has given out, even if
	// that job has since been pruned.
	LastJobID() (jobs.ID, error)
	// JobByIdempotencyKey returns the job that was submitted with that key, for a time also after it is pruned.
	JobByIdempotencyKey(key string) (Summary, error)
	// Delivery returns the state of one target, without its result.
	Delivery(key jobs.Key, minion jobs.MinionID) (jobs.Delivery, error)
	// Deliveries is Delivery for every target of a job.
	Deliveries(key jobs.Key) (map[jobs.MinionID]jobs.Delivery, error)
	// Prune deletes a bounded number of jobs and results.
	Prune(retention Retention) (Pruned, error)
	// Forget deletes those of the jobs that are stored and settled, and leaves no tombstones for them.
	Forget(keys []jobs.Key) error
	// Room returns about how many more bytes of results there is room for.
	Room() int64

	// Row returns the data of one row.
	Row(table TableName, key string) ([]byte, error)
	// Rows returns the rows whose keys start with prefix, in the order of their bytes.
	Rows(table TableName, prefix string) ([]Row, error)

	// Audit returns up to limit records with numbers below before, newest first.
	// To bound memory it may stop early, but not before the first.
	Audit(before int64, limit int) ([]Audit, error)
	// PruneAudit deletes a bounded number of the oldest records, as far as they are older than cutoff.
	PruneAudit(cutoff time.Time) (pruned int, err error)

	// Exclusively runs change while no other master, and no other goroutine, is in a call with that name.
	// change stores what it has decided through its argument, which fails if the lock was lost meanwhile.
	Exclusively(name string, change func(Commit) error) error

	Close() error
}

// Commit is Store.Commit for use inside Exclusively. It releases the lock, so it can be called only once.
type Commit func(batch *Batch) error

// JobReader is the part of a Store that operators read jobs through.
type JobReader interface {
	// Job returns one job.
	Job(key jobs.Key) (Summary, error)
	// Origins returns the jobs that have an id, the master's own first.
	Origins(id jobs.ID) ([]jobs.Key, error)
	// Jobs visits jobs, newest first.
	Jobs(query Query) error
	// Minions returns the ids of a job's targets, sorted.
	Minions(key jobs.Key) ([]jobs.MinionID, error)
	// Targets returns the given targets of a job, in that order. To bound memory
	// it may stop early, but it returns at least the first.
	Targets(key jobs.Key, minions []jobs.MinionID) ([]Target, error)
	// Unsettled returns each job that has an unsettled delivery, oldest first.
	Unsettled() ([]OpenJob, error)
}

// Batch is a set of changes. They apply in the order of the fields.
type Batch struct {
	// DeleteKeys removes each minion's key and all that is known of the minion.
	DeleteKeys []jobs.MinionID
	Keys       []Key
	Minions    []Minion
	Grains     []Grains
	Tokens     []Token
	// SpendTokens takes one use from each token.
	SpendTokens  []TokenHash
	DeleteTokens []TokenHash

	Jobs    []*jobs.Job
	Targets []Target

	Rows  []Row
	Audit []Audit

	// copied is set if the batch is part of a copy of another store.
	copied *provenance
}

// Fleet is the part of the store that a master keeps in memory.
type Fleet struct {
	Keys    []Key
	Minions []Minion
	Grains  []Grains
	Tokens  []Token
}

// KeyState is an operator's decision on a key.
type KeyState string

// The states of a key.
const (
	Pending  KeyState = "pending"
	Accepted KeyState = "accepted"
	Rejected KeyState = "rejected"
	// Denied is shown for a Key's Rival, and is never its State.
	Denied KeyState = "denied"
)

// Key is the key that holds a minion id.
type Key struct {
	ID    jobs.MinionID `msgpack:"id"`
	State KeyState      `msgpack:"state"`
	Claim Claim         `msgpack:"claim"`
	// Token is the join token that the key was accepted by, if any.
	Token *TokenHash `msgpack:"token,omitempty"`
	// Rival is the latest other key that asked for this id.
	Rival *Claim `msgpack:"rival,omitempty"`
	// Crowded is set once a third key has asked for the id, so that Rival is only one of several.
	Crowded bool `msgpack:"crowded,omitempty"`
	// Via is the syndic that the minion is behind. Such a minion has no key in Claim, and ViaKey is its key at the
	// syndic.
	Via    jobs.MinionID     `msgpack:"via,omitempty"`
	ViaKey proto.Fingerprint `msgpack:"via_key,omitempty"`
	// Site is set if the key is a syndic's.
	Site *Site `msgpack:"site,omitempty"`
}

// Site has the minions that a syndic last listed, but may not speak for.
type Site struct {
	NotAllowed Sample `msgpack:"not_allowed"`
	Clashes    Sample `msgpack:"clashes"`
}

// Sample is a number of minions, and the first of their ids.
type Sample struct {
	Count int             `msgpack:"count"`
	Some  []jobs.MinionID `msgpack:"some,omitempty"`
}

// Claim is a key, and where and when it first asked for an id.
type Claim struct {
	Key     crypto.PublicKey `msgpack:"key"`
	Address string           `msgpack:"address"`
	Since   time.Time        `msgpack:"since"`
	// MasterKey is the master's key that the minion had pinned then.
	MasterKey proto.Fingerprint `msgpack:"master_key"`
}

// Minion is what was last known of an accepted minion.
type Minion struct {
	ID       jobs.MinionID `msgpack:"id"`
	Version  string        `msgpack:"version"`
	Address  string        `msgpack:"address"`
	LastSeen time.Time     `msgpack:"last_seen"`
	// MasterKey is the master's key that the minion has pinned.
	MasterKey proto.Fingerprint `msgpack:"master_key"`
}

// Grains are a minion's claims about itself, packed.
type Grains struct {
	ID     jobs.MinionID `msgpack:"id"`
	Packed []byte        `msgpack:"packed"`
}

// TokenHash is the SHA-256 hash of a join token's secret, which is never stored.
type TokenHash [32]byte

// Token is the right of some minions to be accepted without an operator.
type Token struct {
	Hash     TokenHash `msgpack:"hash"`
	Pattern  string    `msgpack:"pattern"`
	Expires  time.Time `msgpack:"expires"`
	UsesLeft int       `msgpack:"uses_left"`
	// Barred lists the keys that came in by this token, and that an operator has since withdrawn.
	Barred []crypto.PublicKey `msgpack:"barred,omitempty"`
	// MasterKey is the key that the token names.
	MasterKey proto.Fingerprint `msgpack:"master_key"`
}
