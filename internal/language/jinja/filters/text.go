package filters

import (
	"strings"
	"unicode/utf8"

	"brine/internal/language/jinja/python"
	"brine/internal/value"
)

func textFilters() python.Table {
	method := func(name string) *python.Builtin {
		return python.Define("", func(c *python.Call) value.Value { return c.Method(asText(c), name) })
	}
	return python.Table{
		"lower": method("lower"), "upper": method("upper"), "capitalize": method("capitalize"),
		"string": python.Define("", asText),
		"center": python.Define("width?", func(c *python.Call) value.Value {
			return c.Method(asText(c), "center", value.Int(c.Int("width", 80)))
		}),
		"trim": python.Define("chars?", func(c *python.Call) value.Value {
			return c.Method(asText(c), "strip", c.ArgOr("chars", value.None{}))
		}),
		"title":     python.Define("", title),
		"format":    python.Define("*", format),
		"replace":   python.Define("old new count?", replace),
		"indent":    python.Define("width? first? blank?", indent),
		"truncate":  python.Define("length? killwords? end? leeway?", truncate),
		"wordcount": python.Define("", countWords),
		"wordwrap":  python.Define("width? break_long_words? wrapstring? break_on_hyphens?", wordwrap),
	}
}

// asText prints the subject. Markup stays so.
func asText(c *python.Call) value.Value {
	return python.TextOrMarkup(c.Str(c.Self), python.IsMarkup(c.Self))
}

func mustBeText(c *python.Call) string {
	text, ok := python.AsText(c.Self)
	if !ok {
		wrongSubject(c, "text")
	}
	return text
}

func title(c *python.Call) value.Value {
	inWord := func(char rune) bool { return !python.IsSpace(char) && !strings.ContainsRune("-({[<", char) }
	return value.Text(c.MapWords(c.Str(c.Self), inWord, func(word string) string {
		_, size := utf8.DecodeRuneInString(word)
		return c.Upper(word[:size]) + c.Lower(word[size:])
	}))
}

func format(c *python.Call) value.Value {
	if c.Keywords.Len() == 0 {
		return c.Operate("%", asText(c), &python.Tuple{Items: c.Args})
	}
	if len(c.Args) > 0 {
		python.Fail("format takes arguments with names or without, not both")
	}
	return c.Operate("%", asText(c), c.Keywords)
}

func replace(c *python.Call) value.Value {
	old, replacement := c.Arg("old"), c.Arg("new")
	safe := c.Escaping && (python.IsMarkup(c.Self) || python.IsMarkup(old) || python.IsMarkup(replacement))
	return python.TextOrMarkup(c.Replace(c.Show(c.Self, safe), c.Show(old, safe), c.Show(replacement, safe),
		c.Int("count", -1)), safe)
}

func indent(c *python.Call) value.Value {
	margin, isText := python.AsText(c.Arg("width"))
	if !isText {
		margin = c.Repeat(" ", c.Int("width", 4))
	}
	indented, first, blank := c.Builder(), c.Flag("first", false), c.Flag("blank", false)
	for i, line := range c.Lines(mustBeText(c)+"\n", false) {
		if i > 0 {
			indented.Add("\n")
		}
		if (i == 0 && first) || (i > 0 && (blank || line != "")) {
			indented.Add(margin)
		}
		indented.Add(line)
	}
	return python.TextOrMarkup(indented.String(), python.IsMarkup(c.Self))
}

func truncate(c *python.Call) value.Value {
	length, end, leeway := c.Int("length", 255), c.TextOr("end", "..."), c.Int("leeway", 5)
	room := length - c.Width(end)
	if room < 0 || leeway < 0 {
		python.Fail("truncate: length must be at least that of end, and leeway at least 0")
	}
	if size, sized := c.Size(c.Self); sized && size-leeway <= length {
		return c.Self
	}
	kept := c.Str(c.Slice(value.Text(mustBeText(c)), nil, value.Int(room), nil))
	if space := strings.LastIndexByte(kept, ' '); space >= 0 && !c.Flag("killwords", false) {
		kept = kept[:space]
	}
	return c.Operate("+", python.TextOrMarkup(kept, python.IsMarkup(c.Self)), value.Text(end))
}

func countWords(c *python.Call) value.Value {
	text, count := c.Str(c.Self), 0
	c.Walk(2 * len(text))
	for range strings.FieldsFuncSeq(text, func(char rune) bool { return !python.IsWord(char) }) {
		count++
	}
	return value.Int(count)
}
