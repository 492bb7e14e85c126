package crypto

import (
	"crypto/mlkem"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/flynn/noise"

	"brine/jobs"
	"brine/proto"
)

// Applicant is a minion that has proved that it holds Key, and claims ID.
// Whether that key may have that id is for the master to decide.
type Applicant struct {
	ID    jobs.MinionID
	Key   PublicKey
	Token []byte
	// MasterKey is the master key that the minion has verified or pinned.
	MasterKey proto.Fingerprint

	cipher  *Cipher
	kemKey  []byte
	binding []byte
}

// Terms are what the master tells a minion along with its session.
type Terms struct {
	Lifetime    time.Duration
	Heartbeat   time.Duration
	PublishPort int
}

// AnswerSignIn runs the master's side of SignIn. The caller then decides, and calls Grant or Refuse.
func AnswerSignIn(wire Wire, opening *proto.Opening, keys Keyring) (*Applicant, error) {
	identity := keys.answering(opening.MasterKey)
	handshake, err := newHandshake(opening, identity, noise.Config{Pattern: noise.HandshakeXX})
	if err != nil {
		return nil, err
	}
	if _, err := answer(wire, opening, handshake); err != nil {
		return nil, err
	}
	message, err := wire.Receive()
	if err != nil {
		return nil, err
	}
	payload, receiving, sending, err := handshake.ReadMessage(nil, message)
	if err != nil {
		return nil, ErrForged
	}
	var application proto.Application
	if err := proto.Unmarshal(payload, &application); err != nil {
		return nil, err
	}
	if len(application.KEMKey) != mlkem.EncapsulationKeySize768 {
		return nil, fmt.Errorf("an ML-KEM key of %d bytes", len(application.KEMKey))
	}
	return &Applicant{
		ID:        application.ID,
		Key:       PublicKey(handshake.PeerStatic()),
		Token:     application.Token,
		MasterKey: identity.Fingerprint(),
		cipher:    &Cipher{sending, receiving},
		kemKey:    application.KEMKey,
		binding:   handshake.ChannelBinding(),
	}, nil
}

// Refuse tells the applicant why it gets no session. After proto.CodePending,
// another verdict may follow.
func (a *Applicant) Refuse(wire Wire, refusal *proto.Refusal) error {
	return a.cipher.Send(wire, &proto.Verdict{Refusal: refusal})
}

// Grant makes a session, enters it in the table, and then gives it to the applicant.
func (a *Applicant) Grant(wire Wire, table *SessionTable, terms Terms) error {
	kemKey, err := mlkem.NewEncapsulationKey768(a.kemKey)
	if err != nil {
		return err
	}
	shared, ciphertext := kemKey.Encapsulate()
	grant := &proto.Grant{
		KEMCiphertext: ciphertext,
		Lifetime:      terms.Lifetime,
		Heartbeat:     terms.Heartbeat,
		PublishPort:   terms.PublishPort,
	}
	rand.Read(grant.Session[:])
	rand.Read(grant.Random[:])
	session, err := newSession(grant, shared, a.binding, a.ID, a.Key, time.Now())
	if err != nil {
		return err
	}
	table.add(session)
	return a.cipher.Send(wire, &proto.Verdict{Grant: grant})
}
