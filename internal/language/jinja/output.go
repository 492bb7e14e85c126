package jinja

import (
	"sort"
	"strings"

	"brine/internal/language/jinja/python"
)

// markBytes is the memory that a mark takes.
const markBytes = 32

// Output is a rendered template.
type Output struct {
	Text string
	// Unmasked is Text with the real values in place of the placeholders of TaintHooks.
	Unmasked string
	marks    []mark
}

// Origin returns the template and line that wrote a line of Text. Lines count from 1.
// A line belongs to what wrote its first character that is not a space.
func (o Output) Origin(line int) (template string, templateLine int) {
	after := sort.Search(len(o.marks), func(i int) bool { return o.marks[i].from >= line })
	if after == 0 {
		return "", line
	}
	origin := o.marks[after-1].at(line - 1)
	return origin.template.name, origin.line
}

// mark records which line of which template wrote the output, from one line up to the next mark.
type mark struct {
	// from counts from 0.
	from int
	place
	// literal is set for a template's literal text, where each line of output comes from the next line of the template.
	literal bool
}

// at returns the same mark, from a later line on.
func (m mark) at(line int) mark {
	if m.literal {
		m.line += line - m.from
	}
	m.from = line
	return m
}

type writer struct {
	text strings.Builder
	// unmasked is the real text. It is kept from the first placeholder on, which sets masked.
	unmasked strings.Builder
	masked   bool
	marks    []mark
	// line is the line being written, from 0, and started says that it has more than spaces.
	line    int
	started bool
}

func (w *writer) output() Output {
	if w.masked {
		return Output{w.text.String(), w.unmasked.String(), w.marks}
	}
	return Output{w.text.String(), w.text.String(), w.marks}
}

// write adds text, with marks that count their lines from its start.
func (w *writer) write(meter *python.Meter, text string, marks ...mark) {
	if text == "" {
		return
	}
	meter.Scan(len(text))
	meter.GrowText(w.text.Len(), len(text))
	w.text.Grow(len(text))
	w.text.WriteString(text)

	lines := strings.Count(text, "\n")
	for _, next := range marks {
		if next.from == 0 && w.started {
			next = next.at(1)
		}
		if next.from <= lines {
			next.from += w.line
			w.add(meter, next)
		}
	}
	w.line += lines
	if lines > 0 || !w.started {
		w.started = strings.TrimLeft(text[strings.LastIndexByte(text, '\n')+1:], " \t") != ""
	}
}

func (w *writer) add(meter *python.Meter, next mark) {
	meter.Step(1)
	if last := len(w.marks) - 1; last >= 0 && w.marks[last].from == next.from {
		w.marks[last] = next
		return
	}
	meter.Allocate(markBytes)
	w.marks = append(w.marks, next)
}

// marksFor returns the marks of o for a text derived from it, provided that the lines were kept, as by indent and trim.
func (o Output) marksFor(text string) []mark {
	lines := strings.Count(text, "\n")
	if lines == 0 {
		return nil
	}
	if lines == strings.Count(o.Text, "\n") {
		return o.marks
	}
	if lines != strings.Count(strings.TrimSpace(o.Text), "\n") {
		return nil
	}
	dropped := strings.Count(o.Text[:len(o.Text)-len(strings.TrimLeft(o.Text, " \t\n"))], "\n")
	marks := make([]mark, len(o.marks))
	for i, m := range o.marks {
		marks[i] = m.at(max(m.from, dropped))
		marks[i].from -= dropped
	}
	return marks
}
