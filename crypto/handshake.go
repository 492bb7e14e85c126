package crypto

import (
	"errors"
	"fmt"

	"github.com/flynn/noise"

	"brine/proto"
)

// Overhead is the number of bytes that encryption adds to a message.
const Overhead = 16

// ErrForged reports a message that was altered, replayed or reordered, or was
// sealed by someone else.
var ErrForged = errors.New("a message failed authentication")

// Wire carries the messages of a handshake, whole and in order.
type Wire interface {
	Send(message []byte) error
	Receive() ([]byte, error)
}

// Cipher encrypts and authenticates one connection. Each direction counts its messages, so one that arrives out of
// order fails to decrypt. One goroutine may call Seal while another calls Open.
type Cipher struct {
	sending, receiving *noise.CipherState
}

// Seal appends the sealed form of plain to dst.
func (c *Cipher) Seal(dst, plain []byte) ([]byte, error) {
	return c.sending.Encrypt(dst, nil, plain)
}

// Open decrypts the next message in place, overwriting sealed.
func (c *Cipher) Open(sealed []byte) ([]byte, error) {
	plain, err := c.receiving.Decrypt(sealed[:0], nil, sealed)
	if err != nil {
		return nil, ErrForged
	}
	return plain, nil
}

// Send seals one body and sends it.
func (c *Cipher) Send(wire Wire, body proto.Body) error {
	sealed, err := c.Seal(nil, proto.Marshal(body))
	if err != nil {
		return err
	}
	return wire.Send(sealed)
}

// Receive reads what the other side's Send sent.
func (c *Cipher) Receive(wire Wire, into proto.Body) error {
	sealed, err := wire.Receive()
	if err != nil {
		return err
	}
	plain, err := c.Open(sealed)
	if err != nil {
		return err
	}
	return proto.Unmarshal(plain, into)
}

// newHandshake binds every clear field of the opening into the handshake, so
// that changing one on the way makes it fail.
func newHandshake(opening *proto.Opening, static *Identity, config noise.Config) (*noise.HandshakeState, error) {
	curve := &x25519{}
	if static != nil {
		config.StaticKeypair = curve.add(static.key)
	}
	config.CipherSuite = noise.NewCipherSuite(curve, noise.CipherAESGCM, noise.HashSHA256)
	config.Prologue = fmt.Appendf(nil, "brine %d %s %x %x",
		opening.Version, opening.Purpose, opening.Session[:], opening.MasterKey[:])
	return noise.NewHandshakeState(config)
}

// open sends the initiator's first message and returns the Noise message that answers it.
func open(wire Wire, opening *proto.Opening, handshake *noise.HandshakeState) ([]byte, error) {
	var err error
	if opening.Noise, _, _, err = handshake.WriteMessage(nil, nil); err != nil {
		return nil, err
	}
	if err := wire.Send(proto.Marshal(opening)); err != nil {
		return nil, err
	}
	data, err := wire.Receive()
	if err != nil {
		return nil, err
	}
	var answer proto.Answer
	if err := proto.Unmarshal(data, &answer); err != nil {
		return nil, err
	}
	if answer.Refusal != nil {
		return nil, answer.Refusal
	}
	return answer.Noise, nil
}

// answer reads the opening's Noise message and sends the responder's. The
// cipher is complete only if that ends the pattern.
func answer(wire Wire, opening *proto.Opening, handshake *noise.HandshakeState) (*Cipher, error) {
	if _, _, _, err := handshake.ReadMessage(nil, opening.Noise); err != nil {
		return nil, ErrForged
	}
	message, receiving, sending, err := handshake.WriteMessage(nil, nil)
	if err != nil {
		return nil, ErrForged
	}
	return &Cipher{sending, receiving}, wire.Send(proto.Marshal(&proto.Answer{Version: proto.Version, Noise: message}))
}
