package filters

import (
	"slices"
	"strings"
	"unicode"

	"brine/internal/language/jinja/python"
	"brine/internal/value"
)

// wrapper fills lines as Python's textwrap does.
type wrapper struct {
	width               int
	breakWords, hyphens bool
	// text is what is left of a paragraph, and pieces has the lengths of its words, parts of words and gaps.
	text   []rune
	pieces []int
}

func wordwrap(c *python.Call) value.Value {
	w := wrapper{width: c.Int("width", 79), breakWords: c.Flag("break_long_words", true),
		hyphens: c.Flag("break_on_hyphens", true)}
	if w.width <= 0 {
		python.Fail("wordwrap: width must be more than 0")
	}
	wrapped, newline := c.Builder(), c.TextOr("wrapstring", "\n")
	for i, paragraph := range c.Lines(mustBeText(c), false) {
		c.Step(4 + len(paragraph))
		c.Allocate(12 * len(paragraph))
		if i > 0 {
			wrapped.Add(newline)
		}
		w.split(paragraph)
		for separator, first := "", true; len(w.pieces) > 0; {
			if line := w.takeLine(first); line != "" {
				wrapped.Add(separator, line)
				separator, first = newline, false
			}
		}
	}
	return value.Text(wrapped.String())
}

func isGap(char rune) bool { return char == ' ' || char == '\t' }

func (w *wrapper) split(paragraph string) {
	w.text, w.pieces = []rune(paragraph), nil
	start := 0
	for at := 1; at <= len(w.text); at++ {
		if at == len(w.text) || isGap(w.text[at]) != isGap(w.text[at-1]) || (w.hyphens && w.breaksAtHyphen(at)) {
			w.pieces, start = append(w.pieces, at-start), at
		}
	}
}

func (w *wrapper) char(at int) rune {
	if at < 0 || at >= len(w.text) {
		return ' '
	}
	return w.text[at]
}

// breaksAtHyphen reports whether a line may end before at: inside a hyphenated word, or beside a dash between words.
func (w *wrapper) breaksAtHyphen(at int) bool {
	letter := func(offset int) bool { return python.IsWord(w.char(at+offset)) && !unicode.IsDigit(w.char(at+offset)) }
	hyphen := func(offset int) bool { return w.char(at+offset) == '-' }
	if hyphen(-1) == hyphen(0) {
		return false
	}
	if hyphen(-1) && letter(-2) {
		return (letter(-3) || (hyphen(-3) && letter(-4))) && letter(0) && (letter(1) || (hyphen(1) && letter(2)))
	}
	start, end := at, at
	for w.char(start-1) == '-' {
		start--
	}
	for w.char(end) == '-' {
		end++
	}
	before := w.char(start - 1)
	return end-start >= 2 && python.IsWord(w.char(end)) &&
		(python.IsWord(before) || strings.ContainsRune(`!"'&.,?`, before))
}

func (w *wrapper) takeLine(first bool) string {
	if !first && isGap(w.text[0]) {
		w.text, w.pieces = w.text[w.pieces[0]:], w.pieces[1:]
	}
	length, last := 0, 0
	for len(w.pieces) > 0 && length+w.pieces[0] <= w.width {
		last, w.pieces = w.pieces[0], w.pieces[1:]
		length += last
	}
	if len(w.pieces) > 0 && w.pieces[0] > w.width {
		if w.breakWords {
			last = w.cutLongWord(w.text[length:w.width])
			w.pieces[0] -= last
			length += last
		} else if length == 0 {
			length, last, w.pieces = w.pieces[0], w.pieces[0], w.pieces[1:]
		}
	}
	line := w.text[:length]
	if w.text = w.text[length:]; last > 0 && isGap(line[length-1]) {
		line = line[:length-last]
	}
	return string(line)
}

// cutLongWord returns how much of the start of a word that fits goes on the line.
func (w *wrapper) cutLongWord(fits []rune) int {
	firstLetter := slices.IndexFunc(fits, func(char rune) bool { return char != '-' })
	if w.hyphens && firstLetter >= 0 {
		for at := len(fits) - 1; at > firstLetter; at-- {
			if fits[at] == '-' {
				return at + 1
			}
		}
	}
	return len(fits)
}
