package pyregexp

import (
	"strings"

	"github.com/dlclark/regexp2/v2"
)

// Match is where a pattern matched.
type Match struct {
	// AtStart is what Python's re.match asks for.
	AtStart bool
	// Groups are numbered from 1, so the first is Groups[0].
	Groups []Group
}

// Group is what a pair of parentheses matched, if it took part.
type Group struct {
	Text    string
	Matched bool
}

// Find returns the first match in text, or nil.
func (p *Pattern) Find(text string) (*Match, error) {
	input := decode(text)
	var found *Match
	err := p.compiled.FindRunesMatches(input, 0, func(match regexp2.MatchView) bool {
		start, _, _ := match.GroupRange(0)
		found = &Match{AtStart: start == 0, Groups: make([]Group, match.GroupCount()-1)}
		for i := range found.Groups {
			if at, size, ok := match.GroupRange(i + 1); ok {
				found.Groups[i] = Group{string(appendEncoded(nil, input[at:at+size])), true}
			}
		}
		return false
	})
	if err != nil {
		return nil, tooMuchWork(err)
	}
	return found, nil
}

// Escape returns a pattern that matches text, as Python's re.escape spells it.
func Escape(text string) string {
	var escaped strings.Builder
	for i := range len(text) {
		if strings.IndexByte("()[]{}?*+-|^$\\.&~# \t\n\r\v\f", text[i]) >= 0 {
			escaped.WriteByte('\\')
		}
		escaped.WriteByte(text[i])
	}
	return escaped.String()
}

// widen returns an escape or a set with \w, \d and \s extended to all of Unicode.
// Inside a set, \W and \S keep their ASCII meaning, since sets do not nest.
func widen(atom string) string {
	const word, space = `_\p{L}\p{N}`, `\t-\r\x1c-\x1f\x85\p{Z}`
	switch atom {
	case `\w`:
		return "[" + word + "]"
	case `\W`:
		return "[^" + word + "]"
	case `\s`:
		return "[" + space + "]"
	case `\S`:
		return "[^" + space + "]"
	}
	if !strings.Contains(atom, `\`) {
		return atom
	}
	return strings.NewReplacer(`\\`, `\\`, `\w`, word, `\s`, space, `\d`, `\p{Nd}`, `\D`, `\P{Nd}`).Replace(atom)
}
