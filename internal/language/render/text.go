package render

import (
	"bytes"
	"cmp"
	"context"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"brine/internal/language/render/budget"
	"brine/internal/value"
)

const byteOrderMark = "\uFEFF"

// Text renders source as a Jinja template, and keeps its encoding and kind of line ending. file says
// where it came from, for errors and relative imports. variables may be nil.
//
// A file that has no tags, or is binary, comes back as it is.
func (s *Scope) Text(ctx context.Context, file File, source []byte, variables *value.Map) (string, error) {
	file.Env = s.envOr(file.Env)
	text, err := file.decode(source)
	wide := utf16Of(source)
	isBinary := bytes.IndexByte(source, 0) >= 0 && (wide == nil || err != nil)
	if isBinary || !hasTags(cmp.Or(text, string(source))) {
		return string(source), nil
	}
	if err != nil {
		return "", err
	}
	// Salt reads the maps of an SLS, such as a state's context, as ordered.
	if err := budget.NewWalk(ctx).Visit(variables, 0, s.markOrdered); err != nil {
		return "", file.fault(0, err)
	}
	output, err := s.evaluate(ctx, file, text, false, variables, s.newHoles())
	if err != nil {
		return "", err
	}
	return inFormOf(source, withFinalNewline(output.Unmasked, text))
}

// inFormOf gives text the encoding, the byte order mark and the usual line ending of source.
// Windows PowerShell, for one, needs the mark to know a script's encoding.
func inFormOf(source []byte, text string) (string, error) {
	wide := utf16Of(source)
	if wide != nil {
		var err error
		if source, err = wide.NewDecoder().Bytes(source); err != nil {
			return "", err
		}
	}
	if 2*bytes.Count(source, []byte("\r\n")) > bytes.Count(source, []byte("\n")) {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", "\r\n")
	}
	if bytes.HasPrefix(source, []byte(byteOrderMark)) {
		text = byteOrderMark + text
	}
	if wide != nil {
		return wide.NewEncoder().String(text)
	}
	return text, nil
}

func hasTags(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "{%") || strings.Contains(text, "{#")
}

// utf16Of returns the UTF-16 encoding that source's byte order mark names, or nil if it has no such mark.
// The encoding treats the mark as an ordinary character.
func utf16Of(source []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(source, []byte{0xFF, 0xFE}):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(source, []byte{0xFE, 0xFF}):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	default:
		return nil
	}
}

// withFinalNewline puts back the newline that Jinja drops, even after a tag that ends with -%}.
func withFinalNewline(output, source string) string {
	if strings.HasSuffix(source, "\n") {
		return output + "\n"
	}
	return output
}

// markOrdered notes that Salt would hold m as an OrderedDict, whose keys the yaml filter does not sort.
func (s *Scope) markOrdered(m *value.Map) { s.forFilters().Ordered[m] = true }
