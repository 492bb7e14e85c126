package yamlwriter

import (
	"io"
	"strings"
	"unicode/utf8"
)

// page writes text, and keeps track of the position in the line.
type page struct {
	out io.StringWriter
	// err is the first failure. Nothing is written after it.
	err    error
	column int
	// spaced says that the next word needs no space before it.
	spaced bool
	// onlyIndicators says that the line so far has only indentation and indicators such as "-".
	onlyIndicators bool
}

func newPage(out io.StringWriter) page { return page{out: out, spaced: true, onlyIndicators: true} }

// write adds text that has no line break.
func (p *page) write(text string) {
	if p.err == nil {
		_, p.err = p.out.WriteString(text)
	}
	p.column += utf8.RuneCountInString(text)
	p.spaced, p.onlyIndicators = false, false
}

// word is write, with a space before the text if it needs one.
func (p *page) word(text string) {
	if !p.spaced {
		p.write(" ")
	}
	p.write(text)
}

// indicator starts a member of a block with "-", "?" or ":". That member's own first member may share the line.
func (p *page) indicator(text string, margin int) {
	p.startLine(margin)
	p.write(text)
	p.onlyIndicators = true
}

func (p *page) breakLine(lineBreak string) {
	p.write(lineBreak)
	p.column, p.spaced, p.onlyIndicators = 0, true, true
}

// startLine moves to the margin, on a new line unless this one has room.
func (p *page) startLine(margin int) {
	if !p.onlyIndicators || p.column > margin || p.column == margin && !p.spaced {
		p.breakLine("\n")
	}
	p.write(strings.Repeat(" ", margin-p.column))
	p.spaced, p.onlyIndicators = true, true
}

// fold writes a scalar that spell returned, and breaks its lines at spaces once they are too wide.
// A parser reads a single line break as a space, so each run of real line breaks gets one more.
func (w *writer) fold(scalar string, margin int) {
	w.word("")
	written, afterBreak := 0, false
	for at, char := range scalar {
		if afterBreak && !isBreak(char) {
			w.startLine(margin)
		}
		switch {
		case isBreak(char):
			w.write(scalar[written:at])
			if char == '\n' && !afterBreak {
				w.breakLine("\n")
			}
			written = at + utf8.RuneLen(char)
			w.breakLine(scalar[at:written])
		case char == ' ':
			w.write(scalar[written:at])
			written = at
			if w.column > w.Width && w.mayFoldAt(scalar, at) {
				w.startLine(margin)
				written++
				if scalar[written] == ' ' {
					w.write(`\`)
				}
			}
		}
		afterBreak = isBreak(char)
	}
	w.write(scalar[written:])
}

// mayFoldAt reports whether the space at scalar[at] may become a line break.
func (w *writer) mayFoldAt(scalar string, at int) bool {
	nearEnd := at < 2 || at+2 >= len(scalar)
	switch {
	case scalar[at-1] == ' ':
		return false
	case scalar[0] == '"':
		// In double quotes, a backslash protects the spaces that follow.
		return !nearEnd
	case scalar[at+1] == ' ':
		return false
	case w.Display:
		// One character is not left alone on a line.
		return !nearEnd && scalar[at-2] != '\n' && scalar[at+2] != '\n'
	default:
		return !nearEnd || scalar[0] != '\''
	}
}

func isBreak(char rune) bool {
	return char == '\n' || char == '\r' || char == '\u0085' || char == '\u2028' || char == '\u2029'
}
