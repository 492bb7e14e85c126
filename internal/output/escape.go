package output

import (
	"strings"
	"unicode/utf8"

	"brine/internal/value"
)

// Escape makes text safe for a terminal. Control characters other than newline
// and tab, and bytes that are not UTF-8, are shown as escapes such as \x1b and
// \u202e. The CR of a CRLF is dropped.
func Escape(text string) string {
	var safe []byte
	copied := 0
	for at := 0; at < len(text); {
		if next := text[at]; (next >= ' ' && next < 0x7f) || next == '\n' || next == '\t' {
			at++
			continue
		}
		char, size := utf8.DecodeRuneInString(text[at:])
		if size == 1 {
			char = rune(text[at])
		} else if !value.IsControl(char) {
			at += size
			continue
		}
		if safe == nil {
			safe = make([]byte, 0, len(text)+len(`\u202e`))
		}
		safe = append(safe, text[copied:at]...)
		if !strings.HasPrefix(text[at:], "\r\n") {
			safe = appendEscape(safe, char)
		}
		at += size
		copied = at
	}
	if copied == 0 {
		return text
	}
	return string(append(safe, text[copied:]...))
}

// EscapeLine is Escape for text that must stay on one line: newline and tab
// are shown as \n and \t.
func EscapeLine(text string) string { return oneLine(Escape(text)) }

func oneLine(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\n", `\n`), "\t", `\t`)
}

// appendEscape takes a character below U+10000.
func appendEscape(dst []byte, char rune) []byte {
	const hex = "0123456789abcdef"
	if char <= 0xff {
		return append(dst, '\\', 'x', hex[char>>4], hex[char&15])
	}
	return append(dst, '\\', 'u', hex[char>>12], hex[char>>8&15], hex[char>>4&15], hex[char&15])
}
