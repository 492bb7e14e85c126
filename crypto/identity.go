// Package crypto proves who master and minion are, and seals what they say.
//
// A minion signs in once (SignIn, AnswerSignIn) and keeps the Session in its
// SessionCache. Each TCP connection then attaches to that session (Attach,
// AnswerAttach) and gets a Cipher with keys of its own. Both handshakes are
// standard Noise patterns over X25519, AES-256-GCM and SHA-256.
package crypto

import (
	"bytes"
	"crypto/ecdh"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"

	"brine/proto"
)

const privateKeyBlock = "PRIVATE KEY"

// PublicKey is an X25519 public key.
type PublicKey [32]byte

// Fingerprint returns the hash by which people compare keys.
func (k PublicKey) Fingerprint() proto.Fingerprint { return sha256.Sum256(k[:]) }

// Identity is the long-lived key pair of a master or a minion.
type Identity struct {
	key *ecdh.PrivateKey
}

// NewIdentity makes a key pair.
func NewIdentity() (*Identity, error) {
	key, err := ecdh.X25519().GenerateKey(rand.Reader)
	if err != nil {
		return nil, fmt.Errorf("make a key: %w", err)
	}
	return &Identity{key}, nil
}

// Public returns the half of the pair that others may see.
func (i *Identity) Public() PublicKey { return PublicKey(i.key.PublicKey().Bytes()) }

// Fingerprint returns the fingerprint of the public key.
func (i *Identity) Fingerprint() proto.Fingerprint { return i.Public().Fingerprint() }

// Keyring is a list of identities, newest first. A master keeps its old ones
// for the minions that have not yet heard of the new one.
type Keyring []*Identity

// ParseKeyring reads one or more PKCS #8 keys in PEM form.
func ParseKeyring(data []byte) (Keyring, error) {
	var ring Keyring
	expected := max(bytes.Count(data, []byte("-----BEGIN ")), bytes.Count(data, []byte("-----END ")))
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		parsed, err := x509.ParsePKCS8PrivateKey(block.Bytes)
		key, ok := parsed.(*ecdh.PrivateKey)
		if err != nil || !ok || key.Curve() != ecdh.X25519() {
			return nil, fmt.Errorf("key %d is not an X25519 private key", len(ring)+1)
		}
		ring = append(ring, &Identity{key})
	}
	// pem.Decode passes over a damaged block in silence.
	if len(ring) == 0 || len(ring) != expected {
		return nil, errors.New("a private key is missing or damaged")
	}
	return ring, nil
}

// Marshal returns the form that ParseKeyring reads. It is secret.
func (r Keyring) Marshal() ([]byte, error) {
	var data []byte
	for _, identity := range r {
		encoded, err := x509.MarshalPKCS8PrivateKey(identity.key)
		if err != nil {
			return nil, err
		}
		data = append(data, pem.EncodeToMemory(&pem.Block{Type: privateKeyBlock, Bytes: encoded})...)
	}
	return data, nil
}

// answering returns the identity that a minion named. For any other name it
// returns the newest, so that the minion can say which key it met.
func (r Keyring) answering(named proto.Fingerprint) *Identity {
	for _, identity := range r {
		if identity.Fingerprint() == named {
			return identity
		}
	}
	return r[0]
}
