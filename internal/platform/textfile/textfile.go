// Package textfile turns the bytes of a file that a user saved into text.
//
// Call Decode on every configuration file, SLS file or template before parsing
// it. Do not call it on a command's output, which must never be refused.
// Encoding does the reverse, for a file that a state writes.
package textfile

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Error says on which line a file is not valid text. It never quotes the file,
// which may hold secrets.
type Error struct {
	Line int
	// Problem names the cause and the fix.
	Problem string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Problem) }

// Decode returns the text of a file, without byte order marks and with "\n" for
// every line ending. The file is UTF-16 if its byte order mark says so, and
// otherwise UTF-8. Text that is not valid gives an *Error: guessing another
// encoding could change a password or a path unnoticed.
func Decode(data []byte) (string, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", err
	}
	text := strings.ReplaceAll(strings.ReplaceAll(string(decoded), "\r\n", "\n"), "\r", "\n")
	var clean strings.Builder
	clean.Grow(len(text))
	// The decoder puts U+FFFD in place of damaged UTF-16. In valid UTF-8, it is a character like any other.
	validUTF8 := utf8.Valid(data)
	number := 0
	for line := range strings.Lines(text) {
		number++
		switch {
		case strings.ContainsRune(line, 0):
			return "", &Error{number, "a zero byte is not text (the file may be UTF-16 without a byte order mark); " +
				"save the file as UTF-8"}
		case !validUTF8 && strings.ContainsRune(line, utf8.RuneError):
			return "", &Error{number, "the text is not UTF-8 or UTF-16 (it may be Latin-1 or Windows-1252, or damaged); " +
				"save the file as UTF-8"}
		}
		// Joining files leaves their byte order marks at the start of later lines.
		clean.WriteString(strings.TrimLeft(line, "\uFEFF"))
	}
	return clean.String(), nil
}
