package proto

import (
	"errors"
	"fmt"
	"time"

	"brine/jobs"
)

// Purpose says what a connection is for.
type Purpose string

// The purposes of a connection.
const (
	PurposeSignIn   Purpose = "sign-in"
	PurposeRequests Purpose = "requests"
	PurposePublish  Purpose = "publish"
)

// SessionID names a session. It is no secret and proves nothing.
type SessionID [16]byte

// LinkID names one pair of connections. The minion picks it at random.
type LinkID [16]byte

// Opening is the first message on every connection. It is in the clear, and
// the Noise prologue binds its fields.
type Opening struct {
	Version int     `msgpack:"version"`
	Purpose Purpose `msgpack:"purpose"`
	// MasterKey, in a sign-in, names the key that the minion trusts, if any.
	MasterKey Fingerprint `msgpack:"master_key,omitempty"`
	// Session is the session to attach to.
	Session SessionID `msgpack:"session"`
	Noise   []byte    `msgpack:"noise"`
}

func (o *Opening) validate() error { return checkLabels(string(o.Purpose)) }

// Answer replies to an Opening. It is unencrypted too, so a refusal in it may be forged.
type Answer struct {
	// Version is the newest protocol version that the master speaks.
	Version int      `msgpack:"version"`
	Refusal *Refusal `msgpack:"refusal,omitempty"`
	Noise   []byte   `msgpack:"noise,omitempty"`
}

func (a *Answer) validate() error { return a.Refusal.validate() }

// Application is the minion's part of a sign-in. It is sent encrypted, after
// the master's key has been checked.
type Application struct {
	ID jobs.MinionID `msgpack:"id"`
	// KEMKey is an ML-KEM-768 encapsulation key made for this sign-in.
	KEMKey []byte `msgpack:"kem_key"`
	// Token is the secret of a join token.
	Token []byte `msgpack:"token,omitempty"`
}

func (a *Application) validate() error {
	if _, err := jobs.ParseMinionID(string(a.ID)); err != nil {
		return err
	}
	return checkLabels(string(a.Token))
}

// Verdict answers an Application with either a refusal or a grant.
type Verdict struct {
	Refusal *Refusal `msgpack:"refusal,omitempty"`
	Grant   *Grant   `msgpack:"grant,omitempty"`
}

func (v *Verdict) validate() error {
	switch {
	case (v.Refusal == nil) == (v.Grant == nil):
		return errors.New("it must hold either a refusal or a grant")
	case v.Grant != nil:
		return v.Grant.validate()
	default:
		return v.Refusal.validate()
	}
}

// Grant gives a minion its session.
type Grant struct {
	Session       SessionID     `msgpack:"session"`
	KEMCiphertext []byte        `msgpack:"kem_ciphertext"`
	Random        [32]byte      `msgpack:"random"`
	Lifetime      time.Duration `msgpack:"lifetime"`
	Heartbeat     time.Duration `msgpack:"heartbeat"`
	PublishPort   int           `msgpack:"publish_port"`
}

func (g *Grant) validate() error {
	if g.Lifetime <= 0 || g.Heartbeat <= 0 || g.Heartbeat > time.Hour || g.PublishPort < 1 || g.PublishPort > 65535 {
		return fmt.Errorf("lifetime %v, heartbeat %v or port %d is out of range", g.Lifetime, g.Heartbeat,
			g.PublishPort)
	}
	return nil
}

// Attach is the first encrypted message on a connection. Unlike an Opening it cannot be replayed, so the master
// treats the connection as authenticated only from here on.
type Attach struct {
	Link LinkID `msgpack:"link"`
	// Previous is this process's previous link. It lets the master distinguish a reconnecting minion from a clone.
	Previous LinkID `msgpack:"previous"`
}

func (a *Attach) validate() error {
	if a.Link == (LinkID{}) {
		return errors.New("the link has no id")
	}
	return nil
}

// Attached answers an Attach.
type Attached struct {
	Refusal *Refusal `msgpack:"refusal,omitempty"`
}

func (a *Attached) validate() error { return a.Refusal.validate() }
