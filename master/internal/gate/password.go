package gate

import (
	"crypto/rand"
	"crypto/subtle"

	"golang.org/x/crypto/argon2"

	"brine/internal/api"
)

const (
	minPassword = 8
	maxPassword = 1 << 10
)

// passwordHash is argon2id. Each keeps its own costs, so that later ones can be raised.
type passwordHash struct {
	Passes    uint32 `msgpack:"passes"`
	MemoryKiB uint32 `msgpack:"memory_kib"`
	Lanes     uint8  `msgpack:"lanes"`
	Salt      []byte `msgpack:"salt"`
	Sum       []byte `msgpack:"argon2id"`
}

// unmatchable is a hash that no password matches. It takes as long to check as any other, at OWASP's recommended
// costs.
func unmatchable() *passwordHash {
	hash := &passwordHash{Passes: 2, MemoryKiB: 19 << 10, Lanes: 1, Salt: make([]byte, 16)}
	_, _ = rand.Read(hash.Salt)
	return hash
}

func (h *passwordHash) derive(password string) []byte {
	return argon2.IDKey([]byte(password), h.Salt, h.Passes, h.MemoryKiB, h.Lanes, 32)
}

func (h *passwordHash) matches(password string) bool {
	return subtle.ConstantTimeCompare(h.derive(password), h.Sum) == 1
}

func (g *Gate) hashPassword(password string) (*passwordHash, error) {
	if len(password) < minPassword || len(password) > maxPassword {
		return nil, api.Errorf(api.CodeInvalid, "a password must have from %d to %d bytes", minPassword, maxPassword)
	}
	g.logins.hashing <- struct{}{}
	defer func() { <-g.logins.hashing }()
	hash := unmatchable()
	hash.Sum = hash.derive(password)
	return hash, nil
}
