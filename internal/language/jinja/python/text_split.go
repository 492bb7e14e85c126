package python

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"brine/internal/value"
)

// IsSpace is str.isspace for one character.
func IsSpace(char rune) bool { return unicode.IsSpace(char) || (char >= 0x1c && char <= 0x1f) }

func splitMethods() Table {
	return Table{
		"split": splitter(false), "rsplit": splitter(true),
		"partition": partitioner(false), "rpartition": partitioner(true),
		"splitlines": onText("keepends?", func(c *Call, text string) value.Value {
			return c.textList(c.Lines(text, c.Flag("keepends", false)))
		}),
	}
}

func (m *Meter) textList(texts []string) *value.List {
	items := make([]value.Value, len(texts))
	for i, text := range texts {
		items[i] = value.Text(text)
	}
	return m.NewList(items)
}

func (m *Meter) appendText(texts []string, text string) []string {
	m.Step(2)
	m.GrowList(len(texts), 1)
	return append(texts, text)
}

func separatorOf(c *Call, text string) string {
	separator := c.Text("sep")
	if separator == "" {
		Fail("%s: the separator is empty", c.Name)
	}
	c.Search(text, separator)
	return separator
}

// cut takes one part off the start of text, or off its end.
func cut(text, separator string, fromEnd bool) (part, rest string, found bool) {
	if !fromEnd {
		return strings.Cut(text, separator)
	}
	if at := strings.LastIndex(text, separator); at >= 0 {
		return text[at+len(separator):], text[:at], true
	}
	return text, "", false
}

// cutWord is cut for a run of spaces. That side of text has none.
func cutWord(text string, fromEnd bool) (part, rest string, found bool) {
	isWord := func(char rune) bool { return !IsSpace(char) }
	if fromEnd {
		rest = strings.TrimRightFunc(text, isWord)
		part, rest = text[len(rest):], strings.TrimRightFunc(rest, IsSpace)
	} else {
		rest = strings.TrimLeftFunc(text, isWord)
		part, rest = text[:len(text)-len(rest)], strings.TrimLeftFunc(rest, IsSpace)
	}
	return part, rest, rest != ""
}

func splitter(fromEnd bool) *Builtin {
	return onText("sep? maxsplit?", func(c *Call, text string) value.Value {
		var parts []string
		separator, more, limit := "", true, c.Int("maxsplit", -1)
		if IsNone(c.Arg("sep")) {
			c.Walk(len(text))
			if fromEnd {
				text = strings.TrimRightFunc(text, IsSpace)
			} else {
				text = strings.TrimLeftFunc(text, IsSpace)
			}
			more = text != ""
		} else {
			separator = separatorOf(c, text)
		}
		for more {
			var part string
			switch {
			case len(parts) == limit:
				part, more = text, false
			case separator == "":
				part, text, more = cutWord(text, fromEnd)
			default:
				part, text, more = cut(text, separator, fromEnd)
			}
			parts = c.appendText(parts, part)
		}
		if fromEnd {
			slices.Reverse(parts)
		}
		return c.textList(parts)
	})
}

func partitioner(fromEnd bool) *Builtin {
	return onText("sep", func(c *Call, text string) value.Value {
		separator := separatorOf(c, text)
		part, rest, found := cut(text, separator, fromEnd)
		if !found {
			separator = ""
		}
		if fromEnd {
			part, rest = rest, part
		}
		return c.NewTuple(value.Text(part), value.Text(separator), value.Text(rest))
	})
}

// Lines is str.splitlines.
func (m *Meter) Lines(text string, keepEnds bool) []string {
	m.Walk(len(text))
	var lines []string
	for text != "" {
		end := strings.IndexFunc(text, isLineEnd)
		if end < 0 {
			return m.appendText(lines, text)
		}
		_, size := utf8.DecodeRuneInString(text[end:])
		if strings.HasPrefix(text[end:], "\r\n") {
			size = 2
		}
		next := end + size
		if keepEnds {
			end = next
		}
		lines, text = m.appendText(lines, text[:end]), text[next:]
	}
	return lines
}

func isLineEnd(char rune) bool {
	return (char >= '\n' && char <= '\r') || (char >= 0x1c && char <= 0x1e) || char == 0x85 || char == 0x2028 ||
		char == 0x2029
}
