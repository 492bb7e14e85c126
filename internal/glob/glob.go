// Package glob matches names against shell patterns, as Salt does.
package glob

import (
	"cmp"
	"math"
	"strings"
	"unicode/utf8"
)

// Match reports whether the whole of name fits a pattern of Python's
// fnmatch: * is any text, ? any character, [a-c] one of a set and [!a-c] one
// outside it. Case counts, nothing escapes, and an unclosed [ stands for itself.
func Match(pattern, name string) bool {
	matched, _ := MatchWithin(pattern, name, math.MaxInt)
	return matched
}

// MatchWithin is Match for a pattern or a name of any size, whose product the time can reach.
// It counts its steps, and gives up with false once they are more than limit.
func MatchWithin(pattern, name string, limit int) (matched bool, steps int) {
	// Only the last star is ever retried: whatever an earlier star could take,
	// it can take too. That keeps the time polynomial.
	var afterStar, retryName string
	sawStar := false
	for steps = 1; steps <= limit; steps++ {
		if pattern != "" && pattern[0] == '*' {
			if pattern = pattern[1:]; pattern == "" {
				return true, steps
			}
			afterStar, retryName, sawStar = pattern, name, true
			continue
		}
		if name == "" {
			return pattern == "", steps
		}
		if pattern != "" && pattern[0] == '[' {
			steps += cmp.Or(SetLength(pattern), len(pattern))
		}
		if patternSize, nameSize := matchOne(pattern, name); patternSize > 0 {
			pattern, name = pattern[patternSize:], name[nameSize:]
			continue
		}
		if !sawStar {
			return false, steps
		}
		_, size := utf8.DecodeRuneInString(retryName)
		retryName = retryName[size:]
		pattern, name = afterStar, retryName
	}
	return false, steps
}

// matchOne compares the start of pattern with the start of name, and returns
// how many bytes of each agree, or zeros.
func matchOne(pattern, name string) (patternSize, nameSize int) {
	if pattern == "" {
		return 0, 0
	}
	switch pattern[0] {
	case '?':
		_, size := utf8.DecodeRuneInString(name)
		return 1, size
	case '[':
		if length := SetLength(pattern); length > 0 {
			if char, size := utf8.DecodeRuneInString(name); setHolds(pattern[1:length-1], char) {
				return length, size
			}
			return 0, 0
		}
	}
	if pattern[0] == name[0] {
		return 1, 1
	}
	return 0, 0
}

// SetLength measures the set that pattern starts with, brackets included, or
// returns zero if it is not closed. A ] that comes first is a member.
func SetLength(pattern string) int {
	first := 1
	if strings.HasPrefix(pattern, "[!") {
		first = 2
	}
	if first >= len(pattern) {
		return 0
	}
	distance := strings.IndexByte(pattern[first+1:], ']')
	if distance < 0 {
		return 0
	}
	return first + distance + 2
}

func setHolds(members string, char rune) bool {
	members, negated := strings.CutPrefix(members, "!")
	for members != "" {
		low, size := utf8.DecodeRuneInString(members)
		high := low
		if members = members[size:]; len(members) > 1 && members[0] == '-' {
			high, size = utf8.DecodeRuneInString(members[1:])
			members = members[1+size:]
		}
		if low <= char && char <= high {
			return !negated
		}
	}
	return negated
}
