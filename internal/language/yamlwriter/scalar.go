package yamlwriter

import (
	"encoding/base64"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"brine/internal/value"
)

const (
	// maxSimpleKey is the length in bytes of the longest key that PyYAML writes with no "?".
	maxSimpleKey = 128
	// maxDisplayKey is the same for Format.Display, and counts quotes and escapes. YAML's own limit is 1,024.
	maxDisplayKey = 1000
	base64Line    = 76
)

// DoubleQuoted returns text as a YAML scalar on one line of ASCII.
func DoubleQuoted(text string) string { return new(Format).doubleQuoted(text) }

// SingleQuoted returns text as a YAML scalar in single quotes.
func SingleQuoted(text string) string {
	var out strings.Builder
	w := writer{Format: Format{Width: math.MaxInt}, page: newPage(&out)}
	w.fold(singleQuoted(text), 0)
	return out.String()
}

// Spelling returns None, a boolean or a number as YAML writes it.
func Spelling(scalar value.Value) string {
	written := strings.ToLower(value.Str(scalar))
	_, isFloat := scalar.(value.Float)
	switch {
	case scalar == nil || scalar == value.None{}:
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

func (w *writer) scalar(v value.Value, at place) {
	margin := w.continuation(at)
	if data, isBytes := v.(value.Bytes); isBytes && data != "" && !at.inFlow && !w.Display {
		w.word("!!binary |")
		w.breakLine("\n")
		for line := range strings.FieldsSeq(Base64Lines(string(data))) {
			w.startLine(margin)
			w.write(line)
			w.breakLine("\n")
		}
		return
	}
	if scalar := w.spell(v, at); scalar[0] == '!' || scalar[0] == '"' && w.Display {
		w.word(scalar)
	} else {
		w.fold(scalar, margin)
	}
}

// spell returns a scalar with its tag, quotes and escapes, but not yet folded. It is never empty.
func (f *Format) spell(v value.Value, at place) string {
	switch v.(type) {
	case nil, value.None, value.Bool, value.Int, value.Float:
		return Spelling(v)
	}
	text := value.AsText(v)
	switch _, isBytes := v.(value.Bytes); {
	case f.Display && (isBytes || !utf8.ValidString(text)):
		return `!!binary "` + base64.StdEncoding.EncodeToString([]byte(text)) + `"`
	case isBytes:
		return "!!binary " + DoubleQuoted(Base64Lines(text))
	case f.needsDoubleQuotes(text, at):
		return f.doubleQuoted(text)
	case f.needsQuotes(text, at):
		return singleQuoted(text)
	default:
		return text
	}
}

// isSimpleKey reports whether PyYAML writes a key with no "?".
func isSimpleKey(key value.Value) bool {
	switch key := key.(type) {
	case value.Text:
		return len(key) <= maxSimpleKey && !strings.ContainsFunc(string(key), isBreak)
	case value.Bytes:
		return key == ""
	default:
		return true
	}
}

func singleQuoted(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func (f *Format) doubleQuoted(text string) string {
	quoted := append(make([]byte, 0, len(text)+len(text)/8+2), '"')
	for _, char := range text {
		if !f.isPrintable(char) || isBreak(char) || char == '"' || char == '\\' {
			quoted = f.appendEscape(quoted, char)
		} else {
			quoted = utf8.AppendRune(quoted, char)
		}
	}
	return string(append(quoted, '"'))
}

func (f *Format) appendEscape(dst []byte, char rune) []byte {
	// The characters that have an escape of one letter, and those letters.
	named, letters := "\"\\\n\r\t\x00\a\b\v\f\x1b\u0085\u00a0\u2028\u2029", `"\nrt0abvfeN_LP`
	short, long := `\x%02X`, `\u%04X`
	if f.Display {
		named, short, long = "\"\\\n\r\t", `\x%02x`, `\u%04x`
	}
	switch at := strings.IndexRune(named, char); {
	case at >= 0:
		return append(dst, '\\', letters[utf8.RuneCountInString(named[:at])])
	case char <= 0xFF:
		return fmt.Appendf(dst, short, char)
	case char <= 0xFFFF:
		return fmt.Appendf(dst, long, char)
	default:
		return fmt.Appendf(dst, `\U%08X`, char)
	}
}
