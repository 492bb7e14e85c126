package output

import (
	"encoding/base64"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"brine/internal/value"
)

// yamlPlace is where a scalar stands, which decides what needs quotes.
type yamlPlace int

const (
	yamlBlockValue yamlPlace = iota
	yamlBlockKey
	yamlFlow
)

// yamlNumberOrDate covers what YAML 1.1 or 1.2 reads as a number or a time,
// once underscores are removed.
var yamlNumberOrDate = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^[-+]?(0[box][-+]?[0-9a-f]*|\d*(:\d+)*(\.\d*)?(e[-+]?\d+)?|\.inf|\.nan)$` +
		`|^\d{4}-\d\d?-\d\d?($|[t ])`)
})

func yamlOneLine(v value.Value, place yamlPlace) string {
	written, _ := yamlScalar(v, place)
	return written
}

// yamlScalar spells v, and says whether it is plain or single-quoted text, whose
// line breaks and long lines are still to be folded. Only a block value has breaks.
func yamlScalar(v value.Value, place yamlPlace) (written string, mayFold bool) {
	switch v := v.(type) {
	case nil, value.None:
		return "null", false
	case value.Bool:
		return strconv.FormatBool(bool(v)), false
	case value.Int:
		return value.Str(v), false
	case value.Float:
		return yamlFloat(v), false
	}
	text := show(v)
	_, isBytes := v.(value.Bytes)
	switch {
	case isBytes || !utf8.ValidString(text):
		return `!!binary "` + base64.StdEncoding.EncodeToString([]byte(text)) + `"`, false
	case needsDoubleQuotes(text, place):
		return doubleQuoted(text), false
	case breaksPlainSyntax(text, place) || readsAsOtherType(text, place):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'", true
	default:
		return text, true
	}
}

func yamlFloat(number value.Float) string {
	written := value.Str(number)
	switch {
	case math.IsNaN(float64(number)):
		return ".nan"
	case math.IsInf(float64(number), 0):
		return strings.Replace(written, "inf", ".inf", 1)
	case !strings.Contains(written, "."):
		// YAML 1.1 reads 1e+16 as text.
		return strings.Replace(written, "e", ".0e", 1)
	default:
		return written
	}
}

func needsYAMLEscape(char rune) bool {
	return value.IsControl(char) || char == 0xfeff || char == 0xfffe || char == 0xffff
}

func needsDoubleQuotes(text string, place yamlPlace) bool {
	// Outside double quotes, a reader drops the spaces around a line break.
	return strings.Contains(text, " \n") || strings.Contains(text, "\n ") ||
		strings.ContainsFunc(text, func(char rune) bool {
			return needsYAMLEscape(char) && (char != '\n' || place != yamlBlockValue)
		})
}

func doubleQuoted(text string) string {
	quoted := append(make([]byte, 0, len(text)+len(text)/8+2), '"')
	for _, char := range text {
		switch {
		case char == '"' || char == '\\':
			quoted = append(quoted, '\\', byte(char))
		case char == '\n':
			quoted = append(quoted, `\n`...)
		case char == '\r':
			quoted = append(quoted, `\r`...)
		case char == '\t':
			quoted = append(quoted, `\t`...)
		case needsYAMLEscape(char):
			quoted = appendEscape(quoted, char)
		default:
			quoted = utf8.AppendRune(quoted, char)
		}
	}
	return string(append(quoted, '"'))
}

func breaksPlainSyntax(text string, place yamlPlace) bool {
	return text == "" ||
		strings.ContainsAny(text[:1], " -?:,[]{}#&*!|>'\"%@`") || strings.HasPrefix(text, "...") ||
		strings.ContainsAny(text[len(text)-1:], " :") ||
		strings.Contains(text, "\n") || strings.Contains(text, ": ") || strings.Contains(text, " #") ||
		(place == yamlFlow && strings.ContainsAny(text, ",[]{}?:"))
}

func readsAsOtherType(text string, place yamlPlace) bool {
	if len(text) <= len("false") {
		switch strings.ToLower(text) {
		case "null", "~", "true", "false", "yes", "no", "on", "off", "<<", "=":
			return true
		case "y", "n":
			// Salt and PyYAML read these as text, and Salt prints such keys bare.
			return place != yamlBlockKey
		}
	}
	return strings.ContainsAny(text[:1], "+.0123456789") &&
		yamlNumberOrDate().MatchString(strings.ReplaceAll(text, "_", ""))
}
