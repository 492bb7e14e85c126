package secret

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"brine/internal/value"
)

// maxEncoded is the longest secret whose encoded forms are also masked. A longer one is still masked line by line.
const maxEncoded = 16 << 10

// forms returns the forms in which a secret may be printed. The list may have duplicates.
func forms(written string) []string {
	whole := strings.TrimSpace(written)
	all := append(escaped(whole), whole)
	if len(whole) >= minWord && len(written) <= maxEncoded {
		// echo adds a line break.
		for _, encoded := range []string{written, whole, whole + "\n"} {
			all = append(all, base64.StdEncoding.EncodeToString([]byte(encoded)))
		}
		all = append(all, withinBase64(whole)...)
	}
	if strings.Contains(whole, "\n") {
		// A diff and an indented block put something before each line.
		for line := range strings.Lines(whole) {
			if line = strings.TrimSpace(line); len(line) >= minWord {
				all = append(append(all, line), escaped(line)...)
			}
		}
	}
	return all
}

// escaped returns a text as it stands between the quotes of JSON, Go, Python, YAML and shells, and in URLs and XML.
func escaped(text string) []string {
	if len(text) > maxEncoded || !strings.ContainsFunc(text, func(char rune) bool { return !isPlain(char) }) {
		return nil
	}
	inside := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	valid := strings.ToValidUTF8(text, "\uFFFD")
	inJSON := inside(string(value.AppendJSON(nil, value.Text(valid), -1)))
	// A string always has a JSON form. This one escapes <, > and &, as Jinja's tojson does.
	forHTML, _ := json.Marshal(valid)
	inQuery := url.QueryEscape(text)
	inURL := strings.ReplaceAll(inQuery, "+", "%20")
	return []string{
		valid, inJSON, asciiJSON(inJSON), asciiJSON(strings.ReplaceAll(inside(string(forHTML)), "'", `\u0027`)),
		inside(strconv.Quote(text)), inside(value.Repr(value.Text(valid))),
		strings.ReplaceAll(text, "'", "''"), strings.ReplaceAll(text, "'", `'"'"'`),
		strings.ReplaceAll(text, "'", `'\''`),
		inQuery, inURL, strings.ReplaceAll(inURL, "%2F", "/"), url.PathEscape(text), html.EscapeString(text),
	}
}

func isPlain(char rune) bool {
	return char < utf8.RuneSelf && (isWordByte(byte(char)) || strings.ContainsRune("-_.", char))
}

// asciiJSON escapes the rest of Unicode, as Python does.
func asciiJSON(text string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit < utf8.RuneSelf {
			out = append(out, byte(unit))
		} else {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return string(out)
}

// withinBase64 returns the base64 characters that depend only on the text when it is encoded as part of a longer
// string, such as user:password. There is one result for each of the three possible alignments.
func withinBase64(text string) (all []string) {
	const bitsPerChar = 6
	for offset := range 3 {
		for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			encoded := encoding.EncodeToString(append(make([]byte, offset), text...))
			first, end := (8*offset+bitsPerChar-1)/bitsPerChar, 8*(offset+len(text))/bitsPerChar
			if end-first >= minAnywhere {
				all = append(all, encoded[first:end])
			}
		}
	}
	return all
}
