// Package output prints values in Salt's formats, as chosen with --out. Fill in a Style, and
// call Write for a whole document or WriteResult for one minion's answer.
//
// What minions send is not trusted: with Style.Terminal set, no format lets a
// control character through, in a value or in a key.
package output

import (
	"bufio"
	"io"
	"iter"
	"strings"

	"brine/internal/language/yamlwriter"
	"brine/internal/value"
)

// MaxIndent is the widest indent. A larger Style.Indent counts as this.
const MaxIndent = 16

// Style says how to print. The zero Style prints Nested, for a pipe.
type Style struct {
	Format Format
	// Indent is the number of spaces for each level of JSON and YAML, or nil
	// for the format's own. A negative one puts the document on one line.
	Indent *int
	// Colour allows colours, and Terminal escapes control characters.
	Colour, Terminal bool
	// Detail and HideClean are for Highstate. HideClean leaves out the states that succeeded without changes.
	Detail    Detail
	HideClean bool
}

// The colours are Salt's.
const (
	red    = "\x1b[0;31m"
	green  = "\x1b[0;32m"
	yellow = "\x1b[0;1;33m"
	cyan   = "\x1b[0;36m"
	reset  = "\x1b[0m"
)

// Write prints v as one document.
func (s Style) Write(w io.Writer, v value.Value) error {
	p := printer{Style: s, out: bufio.NewWriter(w)}
	if err := p.document(v); err != nil {
		return err
	}
	return p.out.Flush()
}

// WriteResult prints one minion's answer as Write prints {label: v}, in red if
// it failed and colours are allowed. Bytes has neither label nor colour.
func (s Style) WriteResult(w io.Writer, label string, v value.Value, failed bool) error {
	if s.Format == Bytes || s.Format == Quiet {
		return s.Write(w, v)
	}
	if s.Format == Highstate {
		// A list holds a state run's errors only if the job failed. Otherwise it is an ordinary result.
		if _, isList := v.(*value.List); isList && !failed || !isReport(v) {
			s.Format = Nested
		} else {
			failed = false
		}
	}
	labelled := value.NewMap().Set(label, v)
	if !failed || !s.Colour {
		return s.Write(w, labelled)
	}
	s.Colour = false
	p := printer{Style: s, out: bufio.NewWriter(w)}
	p.write(red)
	if err := p.document(labelled); err != nil {
		return err
	}
	p.write(reset)
	return p.out.Flush()
}

// printer writes as it goes, because indents and labels can make the output
// hundreds of times larger than the value. Flush reports any write's error.
type printer struct {
	Style
	out *bufio.Writer
}

func (p printer) document(v value.Value) error {
	switch p.Format {
	case Nested, "":
		p.nested(v, 0, "")
	case Highstate:
		p.highstate(v)
	case JSON:
		p.json(v, p.indentOr(4))
	case JSONL:
		p.json(v, -1)
	case YAML:
		p.yaml(v, p.indentOr(2))
	case Txt:
		p.txt(v)
	case Table:
		p.table(v)
	case Bytes:
		p.bytes(v)
	case Quiet:
	default:
		return errUnknownFormat(string(p.Format))
	}
	return nil
}

func (p printer) json(v value.Value, indent int) {
	format := value.IndentedJSON(indent)
	format.Resolve = resolve
	_ = format.Write(p.out, v)
	p.write("\n")
}

func (p printer) yaml(v value.Value, indent int) {
	format := yamlwriter.Format{
		Display: true, Layout: yamlwriter.Block, Indent: indent, Order: sortedEntries, Resolve: resolve,
	}
	if indent < 0 {
		format.Layout, format.Width = yamlwriter.Flow, -1
	}
	_ = format.Write(p.out, v)
}

func (p printer) bytes(v value.Value) {
	text, isText := textOf(v)
	switch {
	case !isText:
		p.json(v, -1)
	case p.Terminal:
		p.write(Escape(text))
	default:
		p.write(text)
	}
}

func (p printer) indentOr(usual int) int {
	if p.Indent == nil {
		return usual
	}
	return min(*p.Indent, MaxIndent)
}

func (p printer) write(parts ...string) {
	for _, part := range parts {
		_, _ = p.out.WriteString(part)
	}
}

// key shows a key on one line, so that it cannot pose as another minion's answer.
func (p printer) key(key value.Value) string {
	if p.Terminal {
		return EscapeLine(value.AsText(key))
	}
	return value.AsText(key)
}

// lines yields the lines of text without their endings, escaped for a terminal.
func (p printer) lines(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(text) {
			if body, ended := strings.CutSuffix(line, "\n"); ended {
				line = strings.TrimSuffix(body, "\r")
			}
			if p.Terminal {
				line = Escape(line)
			}
			if !yield(line) {
				return
			}
		}
	}
}

func writeSpaces(out *bufio.Writer, count int) {
	const spaces = "                                "
	for ; count > 0; count -= len(spaces) {
		_, _ = out.WriteString(spaces[:min(count, len(spaces))])
	}
}
