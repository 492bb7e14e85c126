package crypto

import (
	"crypto/sha256"
	"io"
	"slices"
	"time"

	"golang.org/x/crypto/hkdf"

	"brine/jobs"
	"brine/proto"
)

// Session is the secret that one minion shares with its master. It lives in
// memory only, and does not change once it is made.
type Session struct {
	ID proto.SessionID
	// Minion and Key identify the minion that signed in. They are the only source of a minion's identity.
	Minion jobs.MinionID
	Key    PublicKey
	Terms
	// Issued is measured on the local clock, on master and minion alike.
	Issued time.Time

	secret [32]byte
}

func newSession(
	grant *proto.Grant, kemShared, binding []byte, minion jobs.MinionID, key PublicKey, now time.Time,
) (*Session, error) {
	session := &Session{
		ID:     grant.Session,
		Minion: minion,
		Key:    key,
		Terms:  Terms{Lifetime: grant.Lifetime, Heartbeat: grant.Heartbeat, PublishPort: grant.PublishPort},
		Issued: now,
	}
	derived := hkdf.New(sha256.New, slices.Concat(kemShared, grant.Random[:]), binding, []byte("brine session secret"))
	if _, err := io.ReadFull(derived, session.secret[:]); err != nil {
		return nil, err
	}
	return session, nil
}

// Expires is when the master stops honouring the session.
func (s *Session) Expires() time.Time { return s.Issued.Add(s.Lifetime) }

// RenewAt is when the minion should sign in again, so that it has a new session in time.
func (s *Session) RenewAt() time.Time { return s.Issued.Add(s.Lifetime - s.Lifetime/20) }

// String keeps the secret out of anything that prints a session.
func (s *Session) String() string { return "session of " + string(s.Minion) }
