// Package suggest finds the name that a user probably meant.
package suggest

import (
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

const (
	// MaxWord is the length in bytes of the longest word that gets a
	// suggestion. A comparison costs the product of two lengths.
	MaxWord = 256

	maxEdits       = 3
	lettersPerEdit = 3
)

// Nearest returns the known name that is closest to word, ignoring case, and
// false if none is close enough to be a slip. The earlier name wins a tie.
func Nearest(word string, known []string) (string, bool) {
	if word == "" || len(word) > MaxWord {
		return "", false
	}
	word = strings.ToLower(word)
	length := utf8.RuneCountInString(word)
	allowed := min(length/lettersPerEdit, maxEdits)

	best, bestEdits := "", allowed+1
	for _, name := range known {
		if gap := utf8.RuneCountInString(name) - length; max(gap, -gap) >= bestEdits {
			continue
		}
		if count := edits(word, strings.ToLower(name)); count < bestEdits {
			best, bestEdits = name, count
		}
	}
	return best, bestEdits <= allowed
}

// edits counts two swapped neighbours as one slip, or "cdw" would be too far from "cwd".
func edits(word, name string) int {
	count := levenshtein.ComputeDistance(word, name)
	if count == 2 && isSwap([]rune(word), []rune(name)) {
		return 1
	}
	return count
}

func isSwap(word, name []rune) bool {
	if len(word) != len(name) {
		return false
	}
	for i := range len(word) - 1 {
		if word[i] != name[i] {
			word[i], word[i+1] = word[i+1], word[i]
			return string(word) == string(name)
		}
	}
	return false
}
