package crypto

import (
	"crypto/mlkem"
	"fmt"
	"time"

	"github.com/flynn/noise"

	"brine/jobs"
	"brine/proto"
)

// Credentials are what a minion signs in with.
type Credentials struct {
	ID       jobs.MinionID
	Identity *Identity
	// MasterKey is the key that the master must have. If it is zero, any key is accepted.
	MasterKey proto.Fingerprint
	// Token is the secret of a join token. It is sent only if MasterKey is set.
	Token []byte
	// Met, if set, is told the master's key once the master has proved that it
	// holds it, and before the minion says who it is. An error ends the sign-in.
	Met func(master proto.Fingerprint) error
	// Pending, if set, is called each time the master says that the key awaits
	// an operator. The sign-in goes on waiting.
	Pending func(reason string)
}

// WrongMasterError reports a master whose key is not the trusted one.
type WrongMasterError struct {
	Trusted, Met proto.Fingerprint
}

func (e *WrongMasterError) Error() string {
	return fmt.Sprintf("the master's key is %s, but this minion trusts %s", e.Met, e.Trusted)
}

// SignIn runs Noise XX and, inside it, ML-KEM-768. The session so stays secret
// unless both X25519 and ML-KEM are broken.
func SignIn(wire Wire, credentials Credentials) (*Session, error) {
	opening := &proto.Opening{Version: proto.Version, Purpose: proto.PurposeSignIn, MasterKey: credentials.MasterKey}
	handshake, err := newHandshake(opening, credentials.Identity,
		noise.Config{Pattern: noise.HandshakeXX, Initiator: true})
	if err != nil {
		return nil, err
	}
	message, err := open(wire, opening, handshake)
	if err != nil {
		return nil, err
	}
	if _, _, _, err := handshake.ReadMessage(nil, message); err != nil {
		return nil, ErrForged
	}
	if err := credentials.checkMaster(PublicKey(handshake.PeerStatic()).Fingerprint()); err != nil {
		return nil, err
	}

	kemKey, err := mlkem.GenerateKey768()
	if err != nil {
		return nil, err
	}
	application := &proto.Application{ID: credentials.ID, KEMKey: kemKey.EncapsulationKey().Bytes()}
	if !credentials.MasterKey.IsZero() {
		application.Token = credentials.Token
	}
	message, sending, receiving, err := handshake.WriteMessage(nil, proto.Marshal(application))
	if err != nil {
		return nil, err
	}
	if err := wire.Send(message); err != nil {
		return nil, err
	}
	grant, err := credentials.awaitGrant(wire, &Cipher{sending, receiving})
	if err != nil {
		return nil, err
	}
	shared, err := kemKey.Decapsulate(grant.KEMCiphertext)
	if err != nil {
		return nil, fmt.Errorf("the master's grant is malformed: %w", err)
	}
	return newSession(grant, shared, handshake.ChannelBinding(), credentials.ID, credentials.Identity.Public(),
		time.Now())
}

func (c Credentials) checkMaster(met proto.Fingerprint) error {
	if !c.MasterKey.IsZero() && met != c.MasterKey {
		return &WrongMasterError{Trusted: c.MasterKey, Met: met}
	}
	if c.Met == nil {
		return nil
	}
	return c.Met(met)
}

func (c Credentials) awaitGrant(wire Wire, cipher *Cipher) (*proto.Grant, error) {
	for {
		var verdict proto.Verdict
		if err := cipher.Receive(wire, &verdict); err != nil {
			return nil, err
		}
		switch {
		case verdict.Grant != nil:
			return verdict.Grant, nil
		case verdict.Refusal.Code != proto.CodePending:
			return nil, verdict.Refusal
		case c.Pending != nil:
			c.Pending(verdict.Refusal.Reason)
		}
	}
}
