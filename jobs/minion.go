// Package jobs holds the rules for jobs, and does no I/O. A Job is a Call and who asked for it, under a Key. Each of
// its targets has a Delivery, which passes through the States.
//
// Job.Release gives a target its first state, and Delivery.Settle decides what becomes of it when its minion
// reconnects. A Rollout releases the targets a few at a time.
package jobs

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// MaxMinionID is the length of the longest minion id, in bytes. Any DNS name fits.
const MaxMinionID = 255

// MinionID names a minion. It has no character that means something in a
// target, an event tag, a path or a terminal.
type MinionID string

// ParseMinionID checks that text can be a minion's id.
func ParseMinionID(text string) (MinionID, error) {
	switch {
	case text == "":
		return "", errors.New("a minion id cannot be empty")
	case len(text) > MaxMinionID:
		return "", fmt.Errorf("a minion id has at most %d bytes, and this one has %d", MaxMinionID, len(text))
	case text[0] == '-' || text[0] == '.':
		return "", fmt.Errorf("minion id %q must not start with %q", text, text[0])
	}
	for _, char := range text {
		if !unicode.IsLetter(char) && !unicode.IsDigit(char) && !strings.ContainsRune("._-@:+", char) {
			return "", fmt.Errorf("minion id %q contains %q: use only letters, digits and . _ - @ : +", text, char)
		}
	}
	return MinionID(text), nil
}
