package crypto

import (
	"github.com/flynn/noise"

	"brine/proto"
)

// Attach derives the keys of a new connection from the session, with Noise NNpsk0.
func Attach(wire Wire, session *Session, purpose proto.Purpose) (*Cipher, error) {
	opening := &proto.Opening{Version: proto.Version, Purpose: purpose, Session: session.ID}
	handshake, err := newHandshake(opening, nil, noise.Config{
		Pattern: noise.HandshakeNN, Initiator: true, PresharedKey: session.secret[:],
	})
	if err != nil {
		return nil, err
	}
	message, err := open(wire, opening, handshake)
	if err != nil {
		return nil, err
	}
	_, sending, receiving, err := handshake.ReadMessage(nil, message)
	if err != nil {
		return nil, ErrForged
	}
	return &Cipher{sending, receiving}, nil
}

// AnswerAttach is the master's side of Attach. An attacker can replay an opening, so the caller must change no state
// until it has decrypted a message with the returned cipher.
func AnswerAttach(wire Wire, opening *proto.Opening, session *Session) (*Cipher, error) {
	handshake, err := newHandshake(opening, nil,
		noise.Config{Pattern: noise.HandshakeNN, PresharedKey: session.secret[:]})
	if err != nil {
		return nil, err
	}
	return answer(wire, opening, handshake)
}
