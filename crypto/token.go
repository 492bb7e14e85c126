package crypto

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	"brine/proto"
)

const (
	tokenPrefix     = "brine1."
	tokenSecretSize = 16
)

// JoinToken lets a minion be accepted without an operator. It names the
// master's key, so that the minion shows the secret to that master alone.
type JoinToken struct {
	Master proto.Fingerprint
	Secret []byte
}

// NewJoinToken makes a token for the master with the given key.
func NewJoinToken(master proto.Fingerprint) JoinToken {
	token := JoinToken{Master: master, Secret: make([]byte, tokenSecretSize)}
	rand.Read(token.Secret)
	return token
}

// ParseJoinToken reads the form that Encode writes. Its error never quotes the text.
func ParseJoinToken(text string) (JoinToken, error) {
	const split = len(proto.Fingerprint{})
	encoded, hasPrefix := strings.CutPrefix(strings.TrimSpace(text), tokenPrefix)
	data, err := base64.RawURLEncoding.DecodeString(encoded)
	if !hasPrefix || err != nil || len(data) != split+tokenSecretSize || proto.Fingerprint(data[:split]).IsZero() {
		return JoinToken{}, errors.New("the join token is cut short or mistyped: " +
			"copy the whole line that `ctl key token` printed")
	}
	return JoinToken{Master: proto.Fingerprint(data[:split]), Secret: data[split:]}, nil
}

// Encode returns the token as one word. It is secret.
func (t JoinToken) Encode() string {
	return tokenPrefix + base64.RawURLEncoding.EncodeToString(slices.Concat(t.Master[:], t.Secret))
}
