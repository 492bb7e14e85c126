package target

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"brine/internal/value"
)

// excerptReach is how many characters an error shows of a word, and on each
// side of its caret.
const excerptReach = 60

// SyntaxError says why a target is refused, and where.
type SyntaxError struct {
	Cause, Fix string
	// Expr is the text at fault: the expression, or Nodegroup's definition.
	Expr string
	// Offset is the place of the fault in Expr, in bytes.
	Offset int
	// Nodegroup is empty unless the fault is in a nodegroup's definition.
	Nodegroup string
}

// mistake is a fault inside one term, at an offset from the term's start.
type mistake struct {
	offset     int
	cause, fix string
}

// Column is the place of the fault in characters, counted from 1.
func (e *SyntaxError) Column() int { return utf8.RuneCountInString(e.Expr[:e.Offset]) + 1 }

// Error gives the cause and the fix, and under them the expression with a
// caret. It is safe to print on a terminal.
func (e *SyntaxError) Error() string {
	subject := "target"
	if e.Nodegroup != "" {
		subject = "nodegroup " + quote(e.Nodegroup)
	}
	if strings.TrimSpace(e.Expr) == "" {
		return fmt.Sprintf("invalid %s: %s; %s", subject, e.Cause, e.Fix)
	}
	before, after := printable(tail(e.Expr[:e.Offset])), printable(head(e.Expr[e.Offset:]))
	return fmt.Sprintf("invalid %s at column %d: %s; %s\n    %s%s\n    %s^",
		subject, e.Column(), e.Cause, e.Fix, before, after, strings.Repeat(" ", uniseg.StringWidth(before)))
}

func quote(word string) string { return strconv.Quote(head(word)) }

func head(text string) string {
	count := 0
	for at := range text {
		if count++; count > excerptReach {
			return text[:at] + "..."
		}
	}
	return text
}

func tail(text string) string {
	start := len(text)
	for range excerptReach {
		_, size := utf8.DecodeLastRuneInString(text[:start])
		start -= size
	}
	if start > 0 {
		return "..." + text[start:]
	}
	return text
}

// printable replaces each character that would move the cursor by one that does not.
func printable(text string) string {
	return strings.Map(func(char rune) rune {
		switch {
		case unicode.IsSpace(char):
			return ' '
		case value.IsControl(char):
			return utf8.RuneError
		default:
			return char
		}
	}, text)
}
