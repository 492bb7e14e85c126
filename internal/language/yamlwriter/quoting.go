package yamlwriter

import (
	"regexp"
	"strings"
	"sync"

	"brine/internal/value"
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

// anyNumberOrDate covers what YAML 1.1 or 1.2 reads as a number or a time, once underscores are removed.
var anyNumberOrDate = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^[-+]?(0[box][-+]?[0-9a-f]*|\d*(:\d+)*(\.\d*)?(e[-+]?\d+)?|\.inf|\.nan)$` +
		`|^\d{4}-\d\d?-\d\d?($|[t ])`)
})

// isPrintable reports whether char may be written without an escape.
func (f *Format) isPrintable(char rune) bool {
	switch {
	case char == '\n' || char >= ' ' && char <= '~':
		return true
	case char == 0xFEFF || char == 0xFFFE || char == 0xFFFF:
		return false
	case f.Display:
		return !value.IsControl(char)
	default:
		// libyaml escapes emoji, and everything else above U+FFFF.
		return f.Unicode && char >= 0xA0 && char <= 0xFFFF
	}
}

func (f *Format) needsDoubleQuotes(text string, at place) bool {
	oneLine := f.Display && (at.inFlow || at.isKey)
	var before rune
	for _, char := range text {
		// Outside double quotes, a parser drops the spaces around a line break.
		if !f.isPrintable(char) || isBreak(char) && (before == ' ' || oneLine) || isBreak(before) && char == ' ' {
			return true
		}
		before = char
	}
	return false
}

// needsQuotes reports whether text, written plain, would be read as something else.
func (f *Format) needsQuotes(text string, at place) bool {
	switch {
	case text == "" || breaksPlainSyntax(text, at.inFlow):
		return true
	case f.Display:
		return strings.ContainsAny(text[:1], "-?:") || anyParserReadsAsOtherType(text, at.isKey && !at.inFlow)
	default:
		return readsAsOtherType(text)
	}
}

func breaksPlainSyntax(text string, inFlow bool) bool {
	first, _, _ := strings.Cut(text, " ")
	return strings.ContainsAny(text[:1], " #,[]{}&*!|>'\"%@`") || first == "-" || first == "?" ||
		strings.HasPrefix(text, "---") || strings.HasPrefix(text, "...") ||
		strings.HasSuffix(text, " ") || strings.HasSuffix(text, ":") ||
		strings.Contains(text, ": ") || strings.Contains(text, " #") || strings.ContainsFunc(text, isBreak) ||
		inFlow && strings.ContainsAny(text, ",?[]{}:")
}

// readsAsOtherType reports whether PyYAML reads text as None, a boolean, a number or a date.
func readsAsOtherType(text string) bool {
	switch text {
	case "~", "null", "Null", "NULL", "<<", "=",
		"true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON",
		"false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
		return true
	}
	return strings.ContainsAny(text[:1], "+-.0123456789") && numberOrDate().MatchString(text)
}

// anyParserReadsAsOtherType is readsAsOtherType for any parser of YAML 1.1 or 1.2.
func anyParserReadsAsOtherType(text string, isBlockKey bool) bool {
	if len(text) <= len("false") {
		switch strings.ToLower(text) {
		case "null", "~", "true", "false", "yes", "no", "on", "off", "<<", "=":
			return true
		case "y", "n":
			// Salt and PyYAML read these as text, and Salt prints such keys bare.
			return !isBlockKey
		}
	}
	return strings.ContainsAny(text[:1], "+.0123456789") &&
		anyNumberOrDate().MatchString(strings.ReplaceAll(text, "_", ""))
}
