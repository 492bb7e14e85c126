package secret

import (
	"slices"
	"strings"
)

// A short secret often occurs in a text by chance, so the shorter it is, the more context is needed to mask it.
const (
	// minAnywhere is the length from which a secret is masked wherever it occurs.
	minAnywhere = 6
	// minWord is the length from which it is masked as a whole word. A shorter one must also follow a key
	// that names a secret, as in "token = 1".
	minWord = 4
	// minCut is the length from which the prefix of a secret is masked in a truncated message.
	minCut = 16
	// lookBack is how far before a short secret its key is looked for.
	lookBack = 64
)

// switches are values that turn a setting on or off, as in PasswordAuthentication: "no". They are not secrets.
var switches = []string{"", "true", "false", "yes", "no", "on", "off", "none", "null"}

func isSwitch(text string) bool {
	return slices.Contains(switches, strings.ToLower(strings.TrimSpace(text)))
}

// Set is an immutable set of secrets, prepared for searching.
type Set struct {
	keys Keys
	// needles has every form of every secret, sorted.
	needles []string
	// starts has a bit for the first two bytes of each needle, which rules out most places at once.
	starts [256][4]uint64
}

// defaultRule is shared, since most minions need no other.
var defaultRule Set

// Rule returns a set without secrets, with which a mask still hides what a diff has under these keys.
func Rule(keys Keys) *Set {
	if len(keys) == 0 {
		return &defaultRule
	}
	return &Set{keys: keys}
}

// NewSet returns nil if none of the secrets can be masked.
func NewSet(keys Keys, secrets []string) *Set {
	var needles []string
	for _, written := range secrets {
		if !isSwitch(written) {
			needles = append(needles, forms(written)...)
		}
	}
	if len(needles) == 0 {
		return nil
	}
	slices.Sort(needles)
	s := &Set{keys: keys, needles: slices.Clone(slices.Compact(needles))}
	for _, needle := range s.needles {
		if len(needle) == 1 {
			s.starts[needle[0]] = [4]uint64{^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0)}
		} else {
			s.starts[needle[0]][needle[1]/64] |= 1 << (needle[1] % 64)
		}
	}
	return s
}

func (s *Set) has(text string) bool {
	_, found := slices.BinarySearch(s.needles, text)
	return found
}

func (s *Set) mayStart(text string, at int) bool {
	return at+1 == len(text) || s.starts[text[at]][text[at+1]/64]&(1<<(text[at+1]%64)) != 0
}

// awaits reports whether more input is needed to decide if rest starts with a secret.
func (s *Set) awaits(rest string) bool {
	place, _ := slices.BinarySearch(s.needles, rest)
	return place < len(s.needles) && strings.HasPrefix(s.needles[place], rest)
}

// lengthAt returns the length of the longest secret that starts at a place in text, or 0.
func (s *Set) lengthAt(text string, at int) int {
	// The needles that rest starts with sort just before it, or before what it shares with that neighbour.
	for rest := text[at:]; rest != ""; {
		place, whole := slices.BinarySearch(s.needles, rest)
		if whole && s.countsAt(text, at, at+len(rest)) {
			return len(rest)
		}
		shared := 0
		for _, needle := range s.needles[max(place-1, 0):min(place+1, len(s.needles))] {
			length := commonStart(needle, rest)
			if length >= minCut && isCut(text, at, at+length) {
				return length
			}
			if needle < rest {
				shared = length
			}
		}
		rest = rest[:shared]
	}
	return 0
}

func (s *Set) countsAt(text string, start, end int) bool {
	if end-start >= minAnywhere {
		return true
	}
	if start > 0 && isWordByte(text[start-1]) || end < len(text) && isWordByte(text[end]) {
		return false
	}
	if end-start >= minWord {
		return true
	}
	before := strings.TrimRight(text[max(start-lookBack, 0):start], " \t=:>\"'")
	return s.keys.Names(before[len(strings.TrimRightFunc(before, isPlain)):])
}

// isCut reports whether a part of text ends the way a truncated text does. Paths and URLs never count,
// since they often share prefixes.
func isCut(text string, start, end int) bool {
	return (end == len(text) || strings.ContainsRune("\":\n", rune(text[end]))) &&
		text[start] != '/' && !strings.Contains(text[start:end], "://")
}

func commonStart(a, b string) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

func isWordByte(char byte) bool {
	return 'a' <= char && char <= 'z' || 'A' <= char && char <= 'Z' || '0' <= char && char <= '9'
}
