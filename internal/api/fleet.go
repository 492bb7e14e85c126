package api

import (
	"time"

	"brine/jobs"
)

// Minion is how an accepted minion stands.
type Minion struct {
	ID        jobs.MinionID `json:"id"`
	Connected bool          `json:"connected"`
	// LastSeen is null for a minion that has never connected.
	LastSeen *time.Time `json:"last_seen"`
	Version  string     `json:"version"`
	Address  string     `json:"address"`
	// SignIns counts since the master started.
	SignIns  int       `json:"sign_ins"`
	Conflict *Conflict `json:"conflict,omitempty"`
	// Via is the syndic that the minion is behind.
	Via jobs.MinionID `json:"via,omitempty"`
	// Clash is another host that asked this master for the id of such a minion, and was denied.
	Clash *Conflict `json:"clash,omitempty"`
	// Syndic is set for a syndic, which is no target.
	Syndic *Syndic `json:"syndic,omitempty"`
}

// Syndic counts the minions that a syndic last offered and this master refused.
type Syndic struct {
	NotAllowed int `json:"not_allowed"`
	Clashes    int `json:"clashes"`
	// Notice names the first of them, and says what to do. It is for those who may see every minion.
	Notice string `json:"notice,omitempty"`
}

// Conflict is the last time that a second process with a minion's key was refused.
type Conflict struct {
	Address string    `json:"address"`
	Time    time.Time `json:"time"`
}

// The states of a key.
const (
	KeyAccepted = "accepted"
	KeyPending  = "pending"
	KeyRejected = "rejected"
	KeyDenied   = "denied"
)

// KeyRef names exactly one key.
type KeyRef struct {
	ID     jobs.MinionID `json:"id"`
	Finger string        `json:"finger"`
}

// Key is a minion's key, and where and when it was first presented.
type Key struct {
	KeyRef
	State   string    `json:"state"`
	Address string    `json:"address"`
	Since   time.Time `json:"since"`
	// Contested is set if this key is not accepted, and is not the only such key that has asked for the id.
	Contested bool `json:"contested,omitempty"`
}

// KeyChange lists the keys to accept, reject or delete.
type KeyChange struct {
	Keys []KeyRef `json:"keys"`
}

// KeysChanged answers a KeyChange.
type KeysChanged struct {
	// Warning says how a minion whose key was deleted could still get back in, or that an accepted key had a rival.
	Warning string `json:"warning,omitempty"`
}

// MasterKey is one of the master's own keys.
type MasterKey struct {
	Finger  string `json:"finger"`
	Current bool   `json:"current"`
	// Upcoming is set for a new key of a cluster, until every master has it.
	Upcoming bool `json:"upcoming,omitempty"`
	// NeededBy and JoinTokens are the minions and tokens that know only this old key.
	NeededBy   []jobs.MinionID `json:"needed_by"`
	JoinTokens int             `json:"join_tokens"`
}

// Retirement asks for an old master key to be destroyed.
type Retirement struct {
	Finger string `json:"finger"`
	// Force destroys it although it is needed.
	Force bool `json:"force,omitempty"`
}

// TokenRequest asks for a join token.
type TokenRequest struct {
	// Pattern is one or more globs, with commas between, for the ids that may use it. None may fit any id.
	Pattern  string  `json:"id_pattern"`
	Uses     int     `json:"uses"`
	Lifetime Seconds `json:"expires_in"`
}

// Token is a join token.
type Token struct {
	Name string `json:"name"`
	// Secret is there only in the answer to the request that made the token.
	Secret   string    `json:"token,omitempty"`
	Pattern  string    `json:"id_pattern"`
	UsesLeft int       `json:"uses_left"`
	Expires  time.Time `json:"expires"`
}

// Empty is the body of an answer that has nothing to say.
type Empty struct{}
