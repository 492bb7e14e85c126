package serialize

import (
	"strings"
	"unicode/utf8"
)

// page is YAML text in the making.
type page struct {
	out           strings.Builder
	width, column int
	// spaced says that the next word needs no space before it.
	spaced bool
	// onlyMarks says that the line so far has only indentation and marks such as "-".
	onlyMarks bool
}

func newPage(width int) page { return page{width: width, spaced: true, onlyMarks: true} }

// write adds text that has no line break.
func (p *page) write(text string) {
	p.out.WriteString(text)
	p.column += utf8.RuneCountInString(text)
	p.spaced, p.onlyMarks = false, false
}

func (p *page) word(text string) {
	if !p.spaced {
		p.write(" ")
	}
	p.write(text)
}

// mark starts a member of a block, whose own first member may share the line.
func (p *page) mark(text string, margin int) {
	p.startLine(margin)
	p.write(text)
	p.onlyMarks = true
}

func (p *page) breakLine(char rune) {
	p.out.WriteRune(char)
	p.column, p.spaced, p.onlyMarks = 0, true, true
}

// startLine moves to the margin, on a new line unless this one has room.
func (p *page) startLine(margin int) {
	if !p.onlyMarks || p.column > margin || p.column == margin && !p.spaced {
		p.breakLine('\n')
	}
	// Past the limit the text is refused anyway, and margins could multiply it.
	if p.out.Len() <= MaxSize {
		p.write(strings.Repeat(" ", margin-p.column))
	}
	p.spaced, p.onlyMarks = true, true
}

func (p *page) foldIfFull(margin int) {
	if p.column > p.width {
		p.startLine(margin)
	}
}

// noFolding is a margin for text that must stay on its line.
const noFolding = -1

// foldsAt reports whether the space at text[at] becomes a line break.
func (p *page) foldsAt(text string, at, margin int) bool {
	return margin != noFolding && p.column > p.width && at > 0 && at < len(text)-1 && text[at-1] != ' '
}

// folded writes plain or single-quoted text, where a reader takes one line break for a space.
func (p *page) folded(text string, margin int) {
	afterBreak := false
	for at, char := range text {
		switch {
		case isBreak(char):
			if char == '\n' && !afterBreak {
				p.breakLine('\n')
			}
			p.breakLine(char)
		case char == ' ' && p.foldsAt(text, at, margin) && text[at+1] != ' ':
			p.startLine(margin)
		default:
			if afterBreak {
				p.startLine(margin)
			}
			p.write(string(char))
		}
		afterBreak = isBreak(char)
	}
	if afterBreak {
		p.startLine(margin)
	}
}

func (p *page) singleQuoted(text string, margin int) {
	p.word("'")
	p.folded(strings.ReplaceAll(text, "'", "''"), margin)
	p.write("'")
}

func (p *page) doubleQuoted(text string, margin int, unicode bool) {
	p.word(`"`)
	for at, char := range text {
		switch {
		case !isPrintable(char, unicode) || isBreak(char) || char == '"' || char == '\\':
			p.write(escape(char))
		case char == ' ' && p.foldsAt(text, at, margin):
			p.startLine(margin)
			if text[at+1] == ' ' {
				p.write(`\`)
			}
		default:
			p.write(string(char))
		}
	}
	p.write(`"`)
}
