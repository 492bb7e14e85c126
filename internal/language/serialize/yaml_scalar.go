package serialize

import (
	"encoding/base64"
	"fmt"
	"math"
	"regexp"
	"strings"
	"sync"

	"brine/internal/value"
)

const (
	// maxShortKey is the length in bytes of the longest key that needs no "?".
	maxShortKey = 128
	base64Line  = 76
)

// numberOrDate matches what YAML 1.1 reads as an integer, a float or a timestamp.
var numberOrDate = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(` +
		`[-+]?(0b[01_]+|0x[\da-fA-F_]+|0[0-7_]*|[1-9][\d_]*(:[0-5]?\d)*)` +
		`|([-+]?\d[\d_]*\.|\.\d)[\d_]*([eE][-+]\d+)?|[-+]?\d[\d_]*(:[0-5]?\d)+\.[\d_]*` +
		`|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)` +
		`|\d{4}-\d\d-\d\d|\d{4}-\d\d?-\d\d?([Tt]|[ \t]+)\d\d?:\d\d:\d\d(\.\d*)?([ \t]*(Z|[-+]\d\d?(:\d\d)?))?` +
		`)$`)
})

// DoubleQuoted returns text as a YAML scalar on one line of ASCII.
func DoubleQuoted(text string) string {
	p := newPage(math.MaxInt)
	p.doubleQuoted(text, noFolding, false)
	return p.out.String()
}

// SingleQuoted returns text as a YAML scalar in single quotes.
func SingleQuoted(text string) string {
	p := newPage(math.MaxInt)
	p.singleQuoted(text, 0)
	return p.out.String()
}

// Spelling returns a none, a boolean or a number as YAML writes it.
func Spelling(scalar value.Value) string {
	written := strings.ToLower(value.Str(scalar))
	_, isFloat := scalar.(value.Float)
	switch {
	case scalar == value.None{}:
		return "null"
	case !isFloat || strings.Contains(written, "."):
		return written
	default:
		// YAML 1.1 reads 1e+16 as text.
		return strings.NewReplacer("nan", ".nan", "inf", ".inf", "e", ".0e").Replace(written)
	}
}

// Base64Lines returns data in lines of 76 characters, each with its newline.
func Base64Lines(data string) string {
	var lines strings.Builder
	for rest := base64.StdEncoding.EncodeToString([]byte(data)); rest != ""; rest = rest[min(base64Line, len(rest)):] {
		lines.WriteString(rest[:min(base64Line, len(rest))] + "\n")
	}
	return lines.String()
}

func (w *yamlWriter) scalar(v value.Value, at place) {
	margin := w.continuation(at)
	if at.shortKey {
		margin = noFolding
	}
	switch v := v.(type) {
	case value.Text:
		switch text := string(v); {
		case needsDoubleQuotes(text, w.Unicode):
			w.doubleQuoted(text, margin, w.Unicode)
		case readsAsOtherType(text) || breaksPlainSyntax(text, at.inFlow):
			w.singleQuoted(text, margin)
		default:
			w.word("")
			w.folded(text, margin)
		}
	case value.Bytes:
		w.word("!!binary")
		lines := Base64Lines(string(v))
		if at.inFlow || lines == "" {
			w.doubleQuoted(lines, margin, false)
			return
		}
		w.word("|")
		w.breakLine('\n')
		for line := range strings.FieldsSeq(lines) {
			w.startLine(margin)
			w.write(line)
			w.breakLine('\n')
		}
	default:
		w.word(Spelling(v))
	}
}

func isShortKey(key value.Value) bool {
	switch key := key.(type) {
	case value.Text:
		return len(key) <= maxShortKey && !strings.ContainsFunc(string(key), isBreak)
	case value.Bytes:
		return key == ""
	default:
		return true
	}
}

func isBreak(char rune) bool {
	return char == '\n' || char == '\r' || char == '\u0085' || char == '\u2028' || char == '\u2029'
}

// isPrintable leaves out emoji and all else above U+FFFD, as libyaml does.
func isPrintable(char rune, unicode bool) bool {
	return char == '\n' || char >= ' ' && char <= '~' || unicode && char >= 0xA0 && char <= 0xFFFD && char != 0xFEFF
}

func needsDoubleQuotes(text string, unicode bool) bool {
	var before rune
	for _, char := range text {
		// Outside double quotes, a reader drops the spaces around a line break.
		if !isPrintable(char, unicode) || before == ' ' && isBreak(char) || isBreak(before) && char == ' ' {
			return true
		}
		before = char
	}
	return false
}

func readsAsOtherType(text string) bool {
	switch text {
	case "", "~", "null", "Null", "NULL", "<<", "=",
		"true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON",
		"false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
		return true
	}
	return strings.ContainsAny(text[:1], "+-.0123456789") && numberOrDate().MatchString(text)
}

func breaksPlainSyntax(text string, inFlow bool) bool {
	first, _, _ := strings.Cut(text, " ")
	return strings.ContainsAny(text[:1], " #,[]{}&*!|>'\"%@`") || first == "-" || first == "?" ||
		strings.HasPrefix(text, "---") || strings.HasPrefix(text, "...") ||
		strings.HasSuffix(text, " ") || strings.HasSuffix(text, ":") ||
		strings.Contains(text, ": ") || strings.Contains(text, " #") || strings.ContainsFunc(text, isBreak) ||
		inFlow && strings.ContainsAny(text, ",?[]{}:")
}

func escape(char rune) string {
	const named, letters = "\x00\a\b\t\n\v\f\r\x1b\"\\\u0085\u00a0\u2028\u2029", `0abtnvfre"\N_LP`
	position := 0
	for _, candidate := range named {
		if candidate == char {
			return `\` + letters[position:position+1]
		}
		position++
	}
	switch {
	case char <= 0xFF:
		return fmt.Sprintf(`\x%02X`, char)
	case char <= 0xFFFF:
		return fmt.Sprintf(`\u%04X`, char)
	default:
		return fmt.Sprintf(`\U%08X`, char)
	}
}
