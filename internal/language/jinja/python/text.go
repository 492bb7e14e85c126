package python

import (
	"maps"
	"strings"
	"unicode/utf8"

	"brine/internal/value"
)

// onText defines a method of text that reads it at most once, and quickly.
func onText(signature string, run func(c *Call, text string) value.Value) *Builtin {
	return Define(signature, func(c *Call) value.Value {
		text, _ := AsText(c.Self)
		c.Scan(len(text))
		return run(c, text)
	})
}

// toText is onText for a method that returns text.
func toText(signature string, run func(c *Call, text string) string) *Builtin {
	return onText(signature, func(c *Call, text string) value.Value { return value.Text(run(c, text)) })
}

func textMethods() Table {
	table := Table{
		"strip": strip(strings.TrimFunc), "lstrip": strip(strings.TrimLeftFunc), "rstrip": strip(strings.TrimRightFunc),
		"find": finder(strings.Index, false), "rfind": finder(strings.LastIndex, false),
		"index": finder(strings.Index, true), "rindex": finder(strings.LastIndex, true),
		"startswith": affix(strings.HasPrefix), "endswith": affix(strings.HasSuffix),
		"center": justify('^'), "ljust": justify('<'), "rjust": justify('>'),
		"count": onText("sub start? end?", countParts),
		"removeprefix": toText("prefix", func(c *Call, text string) string {
			return strings.TrimPrefix(text, c.Text("prefix"))
		}),
		"removesuffix": toText("suffix", func(c *Call, text string) string {
			return strings.TrimSuffix(text, c.Text("suffix"))
		}),
		"replace": toText("old new count?", func(c *Call, text string) string {
			return c.Replace(text, c.Text("old"), c.Text("new"), c.Int("count", -1))
		}),
		"join":       toText("items", joinTexts),
		"zfill":      toText("width", fillZeros),
		"expandtabs": toText("tabsize?", expandTabs),
		"format": toText("*", func(c *Call, text string) string {
			return c.format(text, c.Args, c.Keywords, false)
		}),
		"format_map": toText("mapping", func(c *Call, text string) string {
			return c.format(text, nil, c.mapArg("mapping"), false)
		}),
		"maketrans": Define("from to? delete?", makeTranslation),
		"translate": toText("table", translate),
		"encode":    onText("encoding? errors?", encode),
	}
	maps.Copy(table, splitMethods())
	maps.Copy(table, caseMethods())
	return table
}

func (c *Call) mapArg(name string) *value.Map {
	entries, ok := c.Arg(name).(*value.Map)
	if !ok {
		c.Mistyped(name, "a map", c.Arg(name))
	}
	return entries
}

func strip(trim func(string, func(rune) bool) string) *Builtin {
	return toText("chars?", func(c *Call, text string) string {
		spaces, chars := IsNone(c.Arg("chars")), c.TextOr("chars", "")
		return trim(text, func(char rune) bool {
			c.Scan(len(chars))
			return (spaces && IsSpace(char)) || strings.ContainsRune(chars, char)
		})
	})
}

// window returns the part of text between the arguments start and end, and where it starts.
func window(c *Call, text string) (part string, offset int, ok bool) {
	if c.Arg("start") == nil && c.Arg("end") == nil {
		return text, 0, true
	}
	width := c.Width(text)
	s := newSpan(width, c.Arg("start"), c.Arg("end"), nil)
	return c.substring(text, width, s.start, s.start+s.count), s.start, s.start <= s.stop && c.Int("start", 0) <= width
}

func finder(find func(text, part string) int, required bool) *Builtin {
	return onText("sub start? end?", func(c *Call, text string) value.Value {
		text, offset, ok := window(c, text)
		c.Search(text, c.Text("sub"))
		if at := find(text, c.Text("sub")); ok && at >= 0 {
			return value.Int(offset + c.Width(text[:at]))
		}
		if required {
			Fail("%s: the text does not hold that part", c.Name)
		}
		return value.Int(-1)
	})
}

func countParts(c *Call, text string) value.Value {
	text, _, ok := window(c, text)
	if !ok {
		return value.Int(0)
	}
	return value.Int(c.count(text, c.Text("sub")))
}

func (m *Meter) count(text, part string) int {
	m.Search(text, part)
	count := strings.Count(text, part)
	m.Step(count / 2)
	return count
}

func affix(has func(text, affix string) bool) *Builtin {
	return Define("affix start? end?", func(c *Call) value.Value {
		text, _, ok := window(c, c.Str(c.Self))
		choices := []value.Value{c.Arg("affix")}
		if tuple, several := choices[0].(*Tuple); several {
			choices = tuple.Items
		}
		for _, choice := range choices {
			part, isText := AsText(choice)
			if !isText {
				c.Mistyped("the argument", "text or a tuple of texts", choice)
			}
			if c.Scan(len(part)); ok && has(text, part) {
				return value.Bool(true)
			}
		}
		return value.Bool(false)
	})
}

// Replace is str.replace. A negative limit is none.
func (m *Meter) Replace(text, old, replacement string, limit int) string {
	count := m.count(text, old)
	if limit >= 0 {
		count = min(count, limit)
	}
	if count == 0 {
		return text
	}
	m.Step(count)
	m.GrowText(0, len(text)-count*len(old)+Product(count, len(replacement)))
	return strings.Replace(text, old, replacement, count)
}

func joinTexts(c *Call, separator string) string {
	joined := c.Builder()
	for i, item := range c.Items(c.Arg("items")) {
		text, ok := AsText(item)
		if !ok {
			c.Mistyped("each item", "text", item)
		}
		if i > 0 {
			joined.Add(separator)
		}
		joined.Add(text)
	}
	return joined.String()
}

func justify(align byte) *Builtin {
	return toText("width fillchar?", func(c *Call, text string) string {
		width, fill := c.Int("width", 0), c.TextOr("fillchar", " ")
		if utf8.RuneCountInString(fill) != 1 {
			Fail("%s: fillchar must be one character", c.Name)
		}
		// Unlike format, center puts an odd space on the left of an odd width.
		if length := c.Width(text); align == '^' && width > length && width%2 == 1 && length%2 == 0 {
			text = c.Concat(fill, text)
		}
		return c.pad(text, width, fill, align)
	})
}

// pad fills text out to a width. align is '<', '>' or '^'.
func (m *Meter) pad(text string, width int, fill string, align byte) string {
	if width <= 0 {
		return text
	}
	gap := max(width-m.Width(text), 0)
	left := 0
	switch align {
	case '>':
		left = gap
	case '^':
		left = gap / 2
	}
	m.GrowText(0, len(text)+Product(gap, len(fill)))
	return strings.Repeat(fill, left) + text + strings.Repeat(fill, gap-left)
}

func fillZeros(c *Call, text string) string {
	sign := ""
	if strings.HasPrefix(text, "-") || strings.HasPrefix(text, "+") {
		sign = text[:1]
	}
	return c.Concat(sign, c.pad(text[len(sign):], c.Int("width", 0)-len(sign), "0", '>'))
}

func expandTabs(c *Call, text string) string {
	expanded, size, column := c.Builder(), c.Int("tabsize", 8), 0
	for _, char := range text {
		switch {
		case char == '\n' || char == '\r':
			expanded.Add(string(char))
			column = 0
		case char != '\t':
			expanded.Add(string(char))
			column++
		case size > 0:
			expanded.Add(c.Repeat(" ", size-column%size))
			column = 0
		}
	}
	return expanded.String()
}

func makeTranslation(c *Call) value.Value {
	table := c.NewMap()
	if c.Arg("to") == nil {
		for key, item := range c.mapArg("from").All() {
			key = c.fromKey(key)
			if text, ok := AsText(key); ok && c.Width(text) == 1 {
				key = value.Int([]rune(text)[0])
			} else if _, ok := AsInt(key); !ok {
				Fail("maketrans: each key must be one character or an integer")
			}
			c.Put(table, key, item)
		}
		return table
	}
	to := c.Text("to")
	if c.Width(c.Text("from")) != c.Width(to) {
		Fail("maketrans: the first two arguments must be of one length")
	}
	for _, char := range c.Text("from") {
		other, size := utf8.DecodeRuneInString(to)
		c.Put(table, value.Int(char), value.Int(other))
		to = to[size:]
	}
	for _, char := range c.TextOr("delete", "") {
		c.Put(table, value.Int(char), value.None{})
	}
	return table
}

func translate(c *Call, text string) string {
	translated, table := c.Builder(), c.mapArg("table")
	for _, char := range text {
		switch other := c.Lookup(table, value.Int(char)).(type) {
		case nil:
			translated.Add(string(char))
		case value.None:
		case value.Int:
			translated.Add(character(int64(other)))
		case value.Text:
			translated.Add(string(other))
		default:
			c.Mistyped("each item of the table", "text, an integer or none", other)
		}
	}
	return translated.String()
}

func character(code int64) string {
	if code < 0 || code > utf8.MaxRune || !utf8.ValidRune(rune(code)) {
		Fail("the integer is not the code of a character")
	}
	return string(rune(code))
}
