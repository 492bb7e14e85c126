package yamlvalue

import (
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"
)

// maxReread limits how much text is parsed again after indentFlow, which repairs only one collection at a time.
const maxReread = 2 * MaxSize

// indentFlow repairs a [...] or {...} whose later lines start to the left of its key, by indenting
// them. Salt accepts such text and the yaml filter writes it, but the parser rejects a colon there.
// Indentation has no meaning inside brackets, so the repair is safe.
func indentFlow(text string, err error, afterLine int) (mended string, line int, ok bool) {
	fault, _ := errors.AsType[*yaml.LoadError](err)
	// The parser's errors have no codes, so match the text.
	if fault == nil || fault.Mark.Line <= afterLine ||
		!strings.HasPrefix(fault.Message, "mapping values are not allowed") {
		return "", 0, false
	}
	lines, deepest := strings.SplitAfter(text, "\n"), 0
	first := fault.Mark.Line - 1
	if first >= len(lines) || strings.ContainsAny(strings.ReplaceAll(text, "\r\n", ""), "\r\u0085\u2028\u2029") {
		return "", 0, false // The parser counts lines otherwise.
	}
	// If the lines before parse by themselves, this line is not inside brackets, and
	// indenting it could change its meaning.
	if _, err := loadOnce(strings.Join(lines[:first], ""), new(yaml.Node)); err == nil || errors.Is(err, io.EOF) {
		return "", 0, false
	}
	for _, before := range lines[:first] {
		deepest = max(deepest, len(before)-len(strings.TrimLeft(before, " -?:")))
	}
	size := len(text)
	for at := first; at < len(lines); at++ {
		if size += deepest + 1; size > 2*MaxSize {
			return "", 0, false
		}
		lines[at] = strings.Repeat(" ", deepest+1) + lines[at]
		if mayEndFlow(lines[at]) {
			break
		}
	}
	return strings.Join(lines, ""), fault.Mark.Line, true
}

// mayEndFlow reports whether a line may close the brackets. A wrong yes costs only another round of repair.
func mayEndFlow(line string) bool {
	for part := range strings.SplitSeq(line, "#") {
		if part = strings.TrimSpace(part); strings.HasSuffix(part, "}") || strings.HasSuffix(part, "]") {
			return true
		}
	}
	return false
}
