package render

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"strings"
	"unicode/utf16"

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
	order := utf16Order(source)
	if isBinary := bytes.IndexByte(source, 0) >= 0 && (order == nil || err != nil); isBinary || !hasTags(cmp.Or(text, string(source))) {
		return string(source), nil
	}
	if err != nil {
		return "", err
	}
	// Salt reads the maps of an SLS, such as a state's context, as ordered.
	if err := newWalk(ctx).visit(variables, 0, s.markOrdered); err != nil {
		return "", file.fault(0, err)
	}
	output, err := s.evaluate(ctx, file, text, false, variables, s.newHoles())
	if err != nil {
		return "", err
	}
	rendered := withFinalNewline(output.Unveiled, text)
	lf, crlf := encode("\n", order), encode("\r\n", order)
	if 2*bytes.Count(source, []byte(crlf)) > bytes.Count(source, []byte(lf)) {
		rendered = strings.ReplaceAll(strings.ReplaceAll(rendered, "\r\n", "\n"), "\n", "\r\n")
	}
	// Windows PowerShell needs the mark to know a script's encoding.
	if order != nil || bytes.HasPrefix(source, []byte(byteOrderMark)) {
		rendered = byteOrderMark + rendered
	}
	return encode(rendered, order), nil
}

func hasTags(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "{%") || strings.Contains(text, "{#")
}

// utf16Order returns nil unless source starts with a UTF-16 byte order mark. A guess could mangle a binary file.
func utf16Order(source []byte) binary.AppendByteOrder {
	switch {
	case bytes.HasPrefix(source, []byte{0xFF, 0xFE}):
		return binary.LittleEndian
	case bytes.HasPrefix(source, []byte{0xFE, 0xFF}):
		return binary.BigEndian
	default:
		return nil
	}
}

// encode returns text as UTF-16, or as it is if order is nil.
func encode(text string, order binary.AppendByteOrder) string {
	if order == nil {
		return text
	}
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = order.AppendUint16(encoded, unit)
	}
	return string(encoded)
}

// withFinalNewline puts back the newline that Jinja drops, even after a tag that ends with -%}.
func withFinalNewline(output, source string) string {
	if strings.HasSuffix(source, "\n") {
		return output + "\n"
	}
	return output
}

func (s *Scope) markOrdered(m *value.Map) {
	if s.ordered == nil {
		s.ordered = map[*value.Map]bool{}
	}
	s.ordered[m] = true
}
