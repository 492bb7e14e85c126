package syntax

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

	"brine/internal/value"
)

const decimalDigits = "0123456789"

// digitsEnd returns where a run of digits that starts at start ends. One _ may stand between two of them.
func digitsEnd(text string, start int, digits string) int {
	isDigit := func(at int) bool { return at < len(text) && strings.IndexByte(digits, text[at]) >= 0 }
	end := start
	for isDigit(end) || (end > start && isDigit(end+1) && text[end] == '_') {
		end++
	}
	return end
}

// floatEnd returns the end of a number whose whole part ends at end.
func floatEnd(text string, end int) int {
	if strings.HasPrefix(text[end:], ".") {
		if fraction := digitsEnd(text, end+1, decimalDigits); fraction > end+1 {
			end = fraction
		}
	}
	if end < len(text) && text[end]|0x20 == 'e' {
		start := end + 1
		if signOf(text[start:]) != 0 {
			start++
		}
		if exponent := digitsEnd(text, start, decimalDigits); exponent > start {
			end = exponent
		}
	}
	return end
}

func (l *lexer) takeNumber() token {
	rest := l.rest()
	end := digitsEnd(rest, 0, decimalDigits)
	// In a.0.1 the digits are two indexes.
	if whole := floatEnd(rest, end); whole > end && l.source[l.at-1] != '.' {
		taken := l.take(literal, whole)
		// The only error is for size, which gives infinity, as in Python.
		number, _ := strconv.ParseFloat(strings.ReplaceAll(taken.text, "_", ""), 64)
		taken.value = value.Float(number)
		return taken
	}
	if rest[:end] == "0" && len(rest) > 1 && strings.IndexByte("bBoOxX", rest[1]) >= 0 {
		end = digitsEnd(rest, 2, decimalDigits+"abcdefABCDEF_")
	} else if rest[0] == '0' && strings.Trim(rest[:end], "0_") != "" {
		fail(l.line, "a number cannot start with 0; put it in quotes, or write 0o for octal")
	}
	taken := l.take(literal, end)
	number, err := strconv.ParseInt(taken.text, 0, 64)
	if errors.Is(err, strconv.ErrRange) {
		fail(l.line, "a number does not fit in a 64-bit integer; put it in quotes")
	} else if err != nil {
		fail(l.line, "a number has digits that do not suit its base")
	}
	taken.value = value.Int(number)
	return taken
}

func (l *lexer) takeString() token {
	rest := l.rest()
	for at := 1; at < len(rest); at++ {
		switch rest[at] {
		case '\\':
			at++
		case rest[0]:
			taken := l.take(literal, at+1)
			taken.value = value.Text(unescape(rest[1:at], taken.line))
			return taken
		}
	}
	fail(l.line, "a text has no closing quote")
	return token{}
}

// unescape keeps a backslash that starts no escape, as Python does.
func unescape(text string, line int) string {
	var plain strings.Builder
	for {
		before, rest, found := strings.Cut(text, `\`)
		if !found && plain.Len() == 0 {
			return text
		}
		if plain.WriteString(before); !found {
			return plain.String()
		}
		text = rest[1:]
		switch simple := strings.IndexByte(`\'"abfnrtv`, rest[0]); {
		case simple >= 0:
			plain.WriteByte("\\'\"\a\b\f\n\r\t\v"[simple])
		case rest[0] == '\n':
		case rest[0] >= '0' && rest[0] <= '7':
			digits := rest[:min(len(rest), 3)]
			length := len(digits) - len(strings.TrimLeft(digits, "01234567"))
			plain.WriteRune(codePoint(rest, length, 8, line))
			text = rest[length:]
		case strings.IndexByte("xuU", rest[0]) >= 0:
			length := 2 << strings.IndexByte("xuU", rest[0])
			plain.WriteRune(codePoint(text, length, 16, line))
			text = text[length:]
		case rest[0] == 'N':
			fail(line, `\N is not supported; write the character itself, or \\ for a backslash`)
		default:
			plain.WriteByte('\\')
			text = rest
		}
	}
}

func codePoint(text string, length, base, line int) rune {
	code, err := strconv.ParseUint(text[:min(length, len(text))], base, 31)
	if err != nil || len(text) < length || !utf8.ValidRune(rune(code)) {
		fail(line, `\x, \u or \U is not followed by the code of a character; write \\ for a backslash`)
	}
	return rune(code)
}
