package crypto

import (
	"crypto/ecdh"
	"crypto/subtle"
	"errors"
	"io"

	"github.com/flynn/noise"
)

// x25519 replaces noise.DH25519 for one handshake, at half the cost. noise.DH25519 parses the private key on every
// use, which computes the public key again. This type keeps the parsed keys.
type x25519 struct {
	keys []*ecdh.PrivateKey
}

func (x *x25519) add(key *ecdh.PrivateKey) noise.DHKey {
	x.keys = append(x.keys, key)
	return noise.DHKey{Private: key.Bytes(), Public: key.PublicKey().Bytes()}
}

func (x *x25519) GenerateKeypair(random io.Reader) (noise.DHKey, error) {
	key, err := ecdh.X25519().GenerateKey(random)
	if err != nil {
		return noise.DHKey{}, err
	}
	return x.add(key), nil
}

func (x *x25519) DH(private, public []byte) ([]byte, error) {
	remote, err := ecdh.X25519().NewPublicKey(public)
	if err != nil {
		return nil, err
	}
	for _, key := range x.keys {
		if subtle.ConstantTimeCompare(key.Bytes(), private) == 1 {
			return key.ECDH(remote)
		}
	}
	return nil, errors.New("the private key is not of this handshake")
}

func (*x25519) DHLen() int     { return noise.DH25519.DHLen() }
func (*x25519) DHName() string { return noise.DH25519.DHName() }
