package target

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"brine/internal/glob"
)

// rangeKind is known only so that R@ is refused, and not taken for a glob.
const rangeKind Kind = "range"

// token is a parenthesis, an operator or a term. Its text is empty at the end.
type token struct {
	text   string
	offset int
}

type lexer struct {
	text string
	at   int
	// spaced maps the start of each term that may hold spaces to its end.
	spaced map[int]int
}

func (l *lexer) next() token {
	rest := strings.TrimLeftFunc(l.text[l.at:], unicode.IsSpace)
	start := len(l.text) - len(rest)
	if end, found := l.spaced[start]; found {
		l.at = end
	} else {
		l.at = start + tokenLength(rest)
	}
	return token{l.text[start:l.at], start}
}

// tokenLength ends a term at a space, or at a ")" that closes no "(" of its own.
func tokenLength(text string) int {
	if strings.HasPrefix(text, "(") || strings.HasPrefix(text, ")") {
		return 1
	}
	kind, _, at := splitPrefix(text)
	// hiddenUntil ends the escape or set being read, whose parentheses are text.
	open, hiddenUntil := 0, 0
	for at < len(text) {
		char, size := utf8.DecodeRuneInString(text[at:])
		switch {
		case unicode.IsSpace(char):
			return at
		case at < hiddenUntil:
		case char == '(' && isOperator(text[:at]), char == ')' && open == 0:
			return at
		case char == '(':
			open++
		case char == ')':
			open--
		case char == '[' || char == '\\':
			hiddenUntil = at + atomLength(kind, text[at:])
		}
		at += size
	}
	return at
}

func atomLength(kind Kind, text string) int {
	text = text[:min(len(text), MaxPatternLength)]
	switch {
	case kind == PCRE || kind == GrainPCRE || kind == PillarPCRE:
		return regexpAtomLength(text)
	case text[0] == '[' && kind != List:
		if length := glob.SetLength(text); length > 0 {
			return length
		}
		return len(text)
	default:
		return 1
	}
}

func isOperator(word string) bool { return word == "and" || word == "or" || word == "not" }

// splitPrefix reads a prefix such as G@, or G|@ with its own delimiter. A word
// with none is a Glob.
func splitPrefix(word string) (kind Kind, delimiter string, length int) {
	if len(word) < 2 {
		return Glob, "", 0
	}
	kind = kindOfLetter(word[0])
	char, size := utf8.DecodeRuneInString(word[1:])
	switch {
	case isKeyed(kind) && !unicode.IsSpace(char) && strings.HasPrefix(word[1+size:], "@"):
		return kind, word[1 : 1+size], 2 + size
	case kind != Glob && char == '@':
		return kind, "", 2
	default:
		return Glob, "", 0
	}
}

func kindOfLetter(letter byte) Kind {
	switch letter {
	case 'G':
		return Grain
	case 'P':
		return GrainPCRE
	case 'I':
		return Pillar
	case 'J':
		return PillarPCRE
	case 'L':
		return List
	case 'E':
		return PCRE
	case 'S':
		return IPCIDR
	case 'N':
		return Nodegroup
	case 'R':
		return rangeKind
	default:
		return Glob
	}
}

func isKeyed(kind Kind) bool {
	return kind == Grain || kind == GrainPCRE || kind == Pillar || kind == PillarPCRE
}

// hasPrefixShape reports whether word starts with a letter and an @.
func hasPrefixShape(word string) bool {
	return len(word) > 1 && word[1] == '@' && unicode.IsLetter(rune(word[0]))
}
