package render

import (
	"bytes"
	"context"
	"strings"

	"brine/internal/value"
)

const byteOrderMark = "\uFEFF"

// Text renders source as a Jinja template, and keeps its kind of line ending. file says
// where it came from, for errors and relative imports. variables may be nil.
//
// A file that cannot be a template, such as an image, comes back as it is.
func (s *Scope) Text(ctx context.Context, file File, source []byte, variables *value.Map) (string, error) {
	file.Env = s.envOr(file.Env)
	text, err := file.decode(source)
	if err != nil {
		if bytes.IndexByte(source, 0) >= 0 || !hasTags(source) {
			return string(source), nil
		}
		return "", err
	}
	// Salt reads the maps of an SLS, such as a state's context, as ordered.
	if err := newWalk(ctx).visit(variables, 0, s.markOrdered); err != nil {
		return "", file.fault(0, err)
	}
	output, err := s.evaluate(ctx, file, text, false, variables)
	if err != nil {
		return "", err
	}
	rendered := withFinalNewline(output.Text, text)
	if 2*bytes.Count(source, []byte("\r\n")) > bytes.Count(source, []byte("\n")) {
		rendered = strings.ReplaceAll(strings.ReplaceAll(rendered, "\r\n", "\n"), "\n", "\r\n")
	}
	// Windows PowerShell needs the mark to read a script as UTF-8.
	if bytes.HasPrefix(source, []byte(byteOrderMark)) {
		rendered = byteOrderMark + rendered
	}
	return rendered, nil
}

func hasTags(source []byte) bool {
	return bytes.Contains(source, []byte("{{")) || bytes.Contains(source, []byte("{%")) || bytes.Contains(source, []byte("{#"))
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
