package proto

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
)

// Fingerprint is the SHA-256 hash of a public key.
type Fingerprint [32]byte

// ParseFingerprint reads hexadecimal digits, with or without colons.
func ParseFingerprint(text string) (Fingerprint, error) {
	digits, err := hex.DecodeString(strings.ReplaceAll(text, ":", ""))
	if err != nil || len(digits) != len(Fingerprint{}) {
		return Fingerprint{}, fmt.Errorf("%.100q is not a fingerprint: give all 32 pairs of hexadecimal digits", text)
	}
	if Fingerprint(digits).IsZero() {
		// Zero means "any key", so a placeholder would turn the check off.
		return Fingerprint{}, errors.New("a fingerprint of all zeros names no key: " +
			"give the one that `ctl key finger` prints")
	}
	return Fingerprint(digits), nil
}

// String returns pairs of hexadecimal digits with colons between, as Salt does.
func (f Fingerprint) String() string {
	return strings.ReplaceAll(fmt.Sprintf("% x", f[:]), " ", ":")
}

// IsZero reports whether f names no key.
func (f Fingerprint) IsZero() bool { return f == Fingerprint{} }
