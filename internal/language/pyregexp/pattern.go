// Package pyregexp runs users' regular expressions as Python's re does, within a
// time limit. Bytes that are not UTF-8 pass through unchanged.
//
// Call Compile, and then Search, Find or Replace. Use it wherever Salt takes a
// pattern, since Go's regexp has no lookaround or backreferences.
package pyregexp

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
	"github.com/dlclark/regexp2/v2/syntax"
)

const (
	// MaxLength limits a pattern, in bytes.
	MaxLength = 64 << 10
	// TimeLimit limits the search for one match.
	TimeLimit = 10 * time.Second
	// totalTimeLimit limits the search for all the matches in one text.
	totalTimeLimit = time.Minute
	// maxBacktracking is in machine words. The library's own limit is too low
	// for a group that repeats over a whole file.
	maxBacktracking = 4 << 20
	// A byte that is not UTF-8 is matched as this plus its value: a surrogate,
	// which no valid text holds.
	strayByteBase = 0xDC00
)

// Pattern is a compiled regular expression.
type Pattern struct {
	compiled *regexp2.Regexp
}

// ErrInvalid starts the error for a pattern that cannot be read, which goes on to quote it.
var ErrInvalid = errors.New("the pattern is not valid")

// Compile parses a pattern.
func Compile(source string, flags Flags) (*Pattern, error) {
	if len(source) > MaxLength {
		return nil, fmt.Errorf("the pattern is longer than %d bytes", MaxLength)
	}
	compiled, err := compile(source, flags)
	if err != nil {
		return nil, fmt.Errorf(`%w (%.200s): put \ before a character that should stand for itself`, ErrInvalid,
			err.Error())
	}
	compiled.MatchTimeout = TimeLimit
	return &Pattern{compiled}, nil
}

func compile(source string, flags Flags) (*regexp2.Regexp, error) {
	// RE2 mode has Python's (?P<name>), and keeps \d, \s and \w to ASCII.
	return regexp2.Compile(translate(source, flags), flags.options()|regexp2.RE2,
		regexp2.OptionMaintainCaptureOrder(), regexp2.OptionMaxBacktrackingStackSize(maxBacktracking))
}

// Fault says why a pattern is not valid with any flags, without quoting it. It is empty if the pattern may be valid.
func Fault(source string) string {
	if len(source) > MaxLength {
		return fmt.Sprintf("it is longer than %d bytes", MaxLength)
	}
	_, err := compile(source, 0)
	if err == nil {
		return ""
	} else if _, err := compile(source, Verbose); err == nil {
		return ""
	}
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		return strings.NewReplacer("%v", "...", "%c", "...", "%s", "...", "%d", "...").Replace(string(fault.Code))
	}
	return "it cannot be compiled"
}

// LimitTime lowers TimeLimit for this pattern. Call it before the pattern is used.
func (p *Pattern) LimitTime(limit time.Duration) { p.compiled.MatchTimeout = min(limit, TimeLimit) }

// translate rewrites what Python reads differently from regexp2.
func translate(source string, flags Flags) string {
	var out strings.Builder
	for source != "" {
		atom := source[:atomLength(source)]
		source = source[len(atom):]
		if flags&Unicode != 0 {
			atom = widen(atom)
		}
		switch {
		case atom == `\Z`:
			out.WriteString(`\z`)
		case atom == "$" && flags&Multiline == 0:
			out.WriteString(`(?=$|\n\z)`)
		case atom == "{" && strings.HasPrefix(source, ",") &&
			strings.HasPrefix(strings.TrimLeft(source[1:], "0123456789"), "}"):
			out.WriteString("{0")
		default:
			for _, char := range decode(atom) {
				if isStray(char) {
					fmt.Fprintf(&out, `\u%04X`, char)
				} else {
					out.WriteRune(char)
				}
			}
		}
	}
	return out.String()
}

// atomLength measures the escape, set or character that source starts with.
func atomLength(source string) int {
	_, size := utf8.DecodeRuneInString(source)
	switch source[0] {
	case '\\':
		_, escaped := utf8.DecodeRuneInString(source[1:])
		return 1 + escaped
	case '[':
		first := len(source) - len(strings.TrimPrefix(source[1:], "^"))
		for at := first; at < len(source); at++ {
			if source[at] == '\\' {
				at++
			} else if source[at] == ']' && at > first {
				return at + 1
			}
		}
	}
	return size
}

// Search reports whether the pattern matches anywhere in text.
func (p *Pattern) Search(text string) (bool, error) {
	found, err := p.compiled.MatchRunes(decode(text))
	if err != nil {
		return false, tooMuchWork(err)
	}
	return found, nil
}

// ErrTooLong is the error for a result that would pass Substitution.MaxLength.
var ErrTooLong = errors.New("the result is too long")

// Substitution says what replaces the matches.
type Substitution struct {
	With Template
	// Count is the most matches to replace; 0 means all.
	Count int
	// MaxLength limits the result, in bytes.
	MaxLength int64
}

// Replace returns text with the matches replaced, and how many there were.
func (p *Pattern) Replace(ctx context.Context, text string, sub Substitution) (string, int, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, totalTimeLimit, tooMuchWork(regexp2.ErrMatchTimeout))
	defer cancel()
	input := decode(text)
	var out []byte
	done, count := 0, 0
	err := p.compiled.FindRunesMatches(input, 0, func(match regexp2.MatchView) bool {
		start, length, _ := match.GroupRange(0)
		out = appendEncoded(out, input[done:start])
		for _, part := range sub.With {
			out = append(out, part.text...)
			if at, size, ok := match.GroupRange(part.group); ok && int64(len(out)) <= sub.MaxLength {
				out = appendEncoded(out, input[at:at+size])
			}
		}
		done = start + length
		count++
		return count != sub.Count && ctx.Err() == nil && int64(len(out)) <= sub.MaxLength
	})
	if err != nil {
		return "", 0, tooMuchWork(err)
	}
	if ctx.Err() != nil {
		return "", 0, context.Cause(ctx)
	}
	if out = appendEncoded(out, input[done:]); int64(len(out)) > sub.MaxLength {
		return "", 0, ErrTooLong
	}
	return string(out), count, nil
}

// tooMuchWork returns the error for a search that hit a limit. It omits the
// library's message, which may quote the text.
func tooMuchWork(err error) error {
	cause := regexp2.ErrBacktrackingStackLimit
	if errors.Is(err, regexp2.ErrMatchTimeout) {
		cause = regexp2.ErrMatchTimeout
	}
	return fmt.Errorf("the pattern needs too much work (%w): simplify it, above all any repeat inside a repeat", cause)
}

func isStray(char rune) bool { return char >= strayByteBase && char <= strayByteBase+0xFF }

func decode(text string) []rune {
	chars := make([]rune, 0, utf8.RuneCountInString(text))
	for text != "" {
		char, size := utf8.DecodeRuneInString(text)
		if char == utf8.RuneError && size == 1 {
			char = strayByteBase + rune(text[0])
		}
		chars = append(chars, char)
		text = text[size:]
	}
	return chars
}

func appendEncoded(out []byte, chars []rune) []byte {
	for _, char := range chars {
		if isStray(char) {
			out = append(out, byte(char-strayByteBase))
		} else {
			out = utf8.AppendRune(out, char)
		}
	}
	return out
}
