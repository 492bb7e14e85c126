package syntax

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"brine/internal/language/jinja/python"
	"brine/internal/value"
)

type tokenKind uint8

const (
	endOfSource tokenKind = iota
	data
	printStart
	printEnd
	tagStart
	tagEnd
	word
	operator
	literal
)

type token struct {
	kind  tokenKind
	line  int
	text  string
	value value.Value
}

// lexer makes tokens on demand, so that an error is reported in the order of the source.
type lexer struct {
	Options
	source string
	at     int
	line   int
	count  int
	// closer ends the tag that the lexer is in, which is on openedAt. It is "" outside one.
	closer   string
	openedAt int
	brackets int
}

func (l *lexer) rest() string { return l.source[l.at:] }

func (l *lexer) skip(length int) {
	l.line += strings.Count(l.source[l.at:l.at+length], "\n")
	l.at += length
}

func (l *lexer) skipSpace() { l.skip(len(l.rest()) - len(trimSpace(l.rest()))) }

func trimSpace(text string) string { return strings.TrimLeftFunc(text, python.IsSpace) }

func (l *lexer) take(kind tokenKind, length int) token {
	taken := token{kind: kind, line: l.line, text: l.rest()[:length]}
	l.skip(length)
	return taken
}

func (l *lexer) next() token {
	if l.count++; l.count > maxTokens {
		fail(l.line, "the template has more than %d names, values and operators; split it", maxTokens)
	}
	if l.closer != "" {
		return l.nextInTag()
	}
	for l.at < len(l.source) {
		if length := untilTag(l.rest()); length > 0 {
			if text := l.takeData(length); text.text != "" {
				return text
			}
			continue
		}
		l.openedAt = l.line
		if length, sign := wordTag(l.rest(), "raw"); length > 0 && sign != '+' {
			if text := l.takeRaw(length, sign); text.text != "" {
				return text
			}
			continue
		}
		opener := l.take(tagStart, 2)
		if signOf(l.rest()) != 0 {
			l.skip(1)
		}
		switch opener.text {
		case "{{":
			opener.kind, l.closer = printStart, "}}"
			return opener
		case "{%":
			l.closer = "%}"
			return opener
		}
		l.skipComment()
	}
	return token{kind: endOfSource, line: l.line}
}

func untilTag(text string) int {
	for at := 0; ; at++ {
		gap := strings.IndexByte(text[at:], '{')
		if at += gap; gap < 0 || at+1 == len(text) {
			return len(text)
		}
		if next := text[at+1]; next == '{' || next == '%' || next == '#' {
			return at
		}
	}
}

// signOf returns the - or + that text starts with, or 0.
func signOf(text string) byte {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return text[0]
	}
	return 0
}

// takeData takes what stands before a tag, without the space that the tag removes.
func (l *lexer) takeData(length int) token {
	startsLine := l.at == 0 || l.source[l.at-1] == '\n'
	taken := l.take(data, length)
	if l.rest() == "" {
		return taken
	}
	switch sign := signOf(l.rest()[2:]); {
	case sign == '-':
		taken.text = strings.TrimRightFunc(taken.text, python.IsSpace)
	case sign == 0 && l.LstripBlocks && l.rest()[1] != '{':
		if line := strings.LastIndexByte(taken.text, '\n') + 1; (line > 0 || startsLine) &&
			trimSpace(taken.text[line:]) == "" {
			taken.text = taken.text[:line]
		}
	}
	return taken
}

// afterTag skips the space that the end of a statement or a comment removes.
func (l *lexer) afterTag(sign byte) {
	if sign == '-' {
		l.skipSpace()
	} else if sign == 0 && l.TrimBlocks && strings.HasPrefix(l.rest(), "\n") {
		l.skip(1)
	}
}

// wordTag returns the length of the tag {% name %} at the start of text, or 0, and the sign at its end.
func wordTag(text, name string) (length int, sign byte) {
	rest, ok := strings.CutPrefix(text, "{%")
	if signOf(rest) != 0 {
		rest = rest[1:]
	}
	if !ok {
		return 0, 0
	}
	if rest, ok = strings.CutPrefix(trimSpace(rest), name); !ok {
		return 0, 0
	}
	rest = trimSpace(rest)
	if sign = signOf(rest); sign != 0 {
		rest = rest[1:]
	}
	if rest, ok = strings.CutPrefix(rest, "%}"); !ok {
		return 0, 0
	}
	return len(text) - len(rest), sign
}

func (l *lexer) takeRaw(opener int, sign byte) token {
	if l.skip(opener); sign == '-' {
		l.skipSpace()
	}
	for at := 0; ; at += 2 {
		gap := strings.Index(l.rest()[at:], "{%")
		if gap < 0 {
			fail(l.openedAt, "this raw has no {%% endraw %%}")
		}
		at += gap
		if length, sign := wordTag(l.rest()[at:], "endraw"); length > 0 {
			text := l.takeData(at)
			l.skip(length)
			l.afterTag(sign)
			return text
		}
	}
}

func (l *lexer) skipComment() {
	length := strings.Index(l.rest(), "#}")
	if length < 0 {
		fail(l.openedAt, "this {# starts a comment, which has no #}; put text such as ${#name} inside {%% raw %%}")
	}
	sign := signOf(l.rest()[max(length-1, 0):])
	l.skip(length + 2)
	l.afterTag(sign)
}

func (l *lexer) nextInTag() token {
	l.skipSpace()
	rest := l.rest()
	if rest == "" {
		fail(l.openedAt, "this tag has no %s", l.closer)
	}
	if end, found := l.takeCloser(); found {
		return end
	}
	first, _ := utf8.DecodeRuneInString(rest)
	switch {
	case first >= '0' && first <= '9':
		return l.takeNumber()
	case first == '"' || first == '\'':
		return l.takeString()
	case first == '_' || unicode.IsLetter(first):
		after := strings.TrimLeftFunc(rest, func(char rune) bool { return python.IsWord(char) || unicode.IsMark(char) })
		if len(rest)-len(after) > maxName {
			fail(l.line, "a name is longer than %d bytes", maxName)
		}
		return l.take(word, len(rest)-len(after))
	}
	switch rest[:min(2, len(rest))] {
	case "**", "//", "==", "!=", "<=", ">=":
		return l.take(operator, 2)
	}
	switch {
	case strings.ContainsRune("([{", first):
		l.brackets++
	case strings.ContainsRune(")]}", first):
		l.brackets--
	case !strings.ContainsRune("+-*/%~<>=.:|,", first):
		fail(l.line, "the character %q has no meaning inside a tag", first)
	}
	return l.take(operator, 1)
}

func (l *lexer) takeCloser() (token, bool) {
	sign, length := signOf(l.rest()), 2
	if sign == '-' || (sign == '+' && l.closer == "%}") {
		length++
	}
	if l.brackets > 0 || !strings.HasPrefix(l.rest()[length-2:], l.closer) {
		return token{}, false
	}
	end := l.take(tagEnd, length)
	if l.closer == "}}" {
		end.kind = printEnd
	}
	if end.kind == tagEnd || sign == '-' {
		l.afterTag(sign)
	}
	l.closer = ""
	return end, true
}
