package yamlvalue

import (
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"
)

// maxReread bounds the text that is parsed again after indentFlow, which mends one collection at a time.
const maxReread = 2 * MaxSize

// indentFlow mends a [...] or {...} whose further lines stand left of the key that it belongs to. Salt
// takes those, and the yaml filter writes them, but the parser refuses a colon there. Inside such a
// collection an indent means nothing.
func indentFlow(text string, err error, afterLine int) (mended string, line int, ok bool) {
	fault, _ := errors.AsType[*yaml.LoadError](err)
	// The parser's errors have no codes.
	if fault == nil || fault.Mark.Line <= afterLine || !strings.HasPrefix(fault.Message, "mapping values are not allowed") {
		return "", 0, false
	}
	lines, deepest := strings.SplitAfter(text, "\n"), 0
	first := fault.Mark.Line - 1
	if first >= len(lines) || strings.ContainsAny(strings.ReplaceAll(text, "\r\n", ""), "\r\u0085\u2028\u2029") {
		return "", 0, false // The parser counts lines otherwise.
	}
	// If the lines before are whole, this one is in no collection, and an indent could make it a block's text.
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

// mayEndFlow errs towards yes, which costs only another round.
func mayEndFlow(line string) bool {
	for part := range strings.SplitSeq(line, "#") {
		if part = strings.TrimSpace(part); strings.HasSuffix(part, "}") || strings.HasSuffix(part, "]") {
			return true
		}
	}
	return false
}
