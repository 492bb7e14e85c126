// Package textfile reads text the way editors on any system save it.
package textfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const byteOrderMark = "\uFEFF"

// Error says where a file stops being text. It never quotes the file.
type Error struct {
	Line    int
	Problem string
}

func (e *Error) Error() string {
	return fmt.Sprintf("line %d: %s; save the file as UTF-8", e.Line, e.Problem)
}

// Decode returns the text of a UTF-8 or UTF-16 file, without byte order marks
// and with "\n" for every line ending. Any other encoding gives an *Error,
// because a guess could change a password or a path unnoticed.
func Decode(data []byte) (string, error) {
	var text string
	if order := utf16Order(data); order == nil {
		text = string(data)
	} else {
		var whole bool
		if text, whole = decodeUTF16(data, order); !whole {
			return "", errorAfter(text, "the UTF-16 text is damaged or cut short")
		}
	}
	for at, char := range text {
		switch {
		case char == 0:
			return "", errorAfter(text[:at], "a zero byte is not text")
		case char == utf8.RuneError && !strings.HasPrefix(text[at:], string(utf8.RuneError)):
			return "", errorAfter(text[:at], "the text is not UTF-8 or UTF-16 (it may be Latin-1 or Windows-1252)")
		}
	}
	return withoutMarks(withUnixEndings(text)), nil
}

func errorAfter(before, problem string) error {
	return &Error{Line: 1 + strings.Count(withUnixEndings(before), "\n"), Problem: problem}
}

func withUnixEndings(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// withoutMarks looks at every line, since joining files leaves marks in the middle.
func withoutMarks(text string) string {
	if !strings.Contains(text, byteOrderMark) {
		return text
	}
	var clean strings.Builder
	for line := range strings.Lines(text) {
		clean.WriteString(strings.TrimLeft(line, byteOrderMark))
	}
	return clean.String()
}

// utf16Order returns nil if data is not UTF-16.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}):
		return binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}):
		return binary.BigEndian
	case bytes.IndexByte(data, 0) < 0:
		return nil
	}
	// Without a mark, the zero halves of ASCII characters show the order. A
	// stray zero in a UTF-8 file must not turn all of it into ideographs.
	little, big := countASCII(data, binary.LittleEndian), countASCII(data, binary.BigEndian)
	units := len(data) / 2
	switch ascii := max(little, big); {
	case little == big, ascii*10 < units, ascii*2 < units && utf8.Valid(data):
		return nil
	case little > big:
		return binary.LittleEndian
	default:
		return binary.BigEndian
	}
}

func countASCII(data []byte, order binary.ByteOrder) int {
	count := 0
	for ; len(data) >= 2; data = data[2:] {
		if unit := order.Uint16(data); unit > 0 && unit < utf8.RuneSelf {
			count++
		}
	}
	return count
}

// decodeUTF16 stops at the first fault, where library decoders put in U+FFFD.
func decodeUTF16(data []byte, order binary.ByteOrder) (text string, whole bool) {
	decoded := make([]byte, 0, len(data)/2)
	for len(data) >= 2 {
		char, size := rune(order.Uint16(data)), 2
		if utf16.IsSurrogate(char) {
			if len(data) < 4 {
				break
			}
			if char, size = utf16.DecodeRune(char, rune(order.Uint16(data[2:]))), 4; char == utf8.RuneError {
				break
			}
		}
		decoded, data = utf8.AppendRune(decoded, char), data[size:]
	}
	return string(decoded), len(data) == 0
}
