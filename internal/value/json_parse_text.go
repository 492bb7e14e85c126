package value

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// text reads a string, from its opening quote.
func (p *jsonParser) text() (Value, error) {
	end := closingQuote(p.data, p.at+1)
	if end < 0 {
		return nil, p.fail("the text has no closing quote")
	}
	if !utf8.Valid(p.data[p.at:end]) {
		return nil, p.fail("the text is not UTF-8")
	}
	p.at++
	var text strings.Builder
	text.Grow(end - p.at)
	for {
		rest := p.data[p.at:end]
		plain := 0
		for plain < len(rest) && rest[plain] >= ' ' && rest[plain] != '\\' {
			plain++
		}
		text.Write(rest[:plain])
		p.at += plain
		if p.take('"') {
			return Text(text.String()), nil
		}
		if !p.take('\\') {
			return nil, p.fail("a control character in a text must be escaped")
		}
		char, ok := p.escape()
		if !ok {
			return nil, p.expected(`an escape such as \n, \\ or \u00e9`)
		}
		text.WriteRune(char)
	}
}

// closingQuote finds the first quote after start that follows an even number
// of backslashes. Knowing the end lets a text be allocated once.
func closingQuote(data []byte, start int) int {
	for at := start; ; at++ {
		distance := bytes.IndexByte(data[at:], '"')
		if distance < 0 {
			return -1
		}
		at += distance
		backslashes := 0
		for data[at-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return at
		}
	}
}

// escape reads what follows a backslash. Half a surrogate pair becomes U+FFFD.
func (p *jsonParser) escape() (rune, bool) {
	if which := strings.IndexByte(`n"\/bfrt`, p.peek()); which >= 0 {
		p.at++
		return rune("\n\"\\/\b\f\r\t"[which]), true
	}
	first, ok := p.codeUnit()
	if !ok || !utf16.IsSurrogate(first) {
		return first, ok
	}
	afterFirst := p.at
	if p.take('\\') {
		second, _ := p.codeUnit()
		if char := utf16.DecodeRune(first, second); char != utf8.RuneError {
			return char, true
		}
	}
	p.at = afterFirst
	return utf8.RuneError, true
}

func (p *jsonParser) codeUnit() (rune, bool) {
	end := p.at + len("uXXXX")
	if p.peek() != 'u' || end > len(p.data) {
		return 0, false
	}
	unit, err := strconv.ParseUint(string(p.data[p.at+1:end]), 16, 16)
	if err != nil {
		return 0, false
	}
	p.at = end
	return rune(unit), true
}
