package python

import (
	"encoding/hex"
	"maps"
	"strings"
	"unicode/utf8"

	"brine/internal/value"
)

// mapTexts converts the texts in an argument or a result of a method of text.
func (m *Meter) mapTexts(v value.Value, convert func(value.Value) value.Value) value.Value {
	each := func(items []value.Value) []value.Value {
		m.GrowList(0, len(items))
		converted := make([]value.Value, len(items))
		for i, item := range items {
			converted[i] = convert(item)
		}
		return converted
	}
	switch v := v.(type) {
	case *Tuple:
		return &Tuple{Items: each(v.Items)}
	case *value.List, *View, *Generator:
		return &value.List{Items: each(m.Items(v))}
	}
	return convert(v)
}

// borrow adapts a method of text to another type, such as bytes, by converting its arguments and its result.
func borrow(method *Builtin, in, out func(*Meter, value.Value) value.Value) *Builtin {
	borrowed := *method
	borrowed.run = func(c *Call) value.Value {
		inward := func(v value.Value) value.Value { return in(c.Meter, v) }
		args, keywords := make([]value.Value, len(c.Args)), value.NewMap()
		for i, arg := range c.Args {
			args[i] = c.mapTexts(arg, inward)
		}
		for name, arg := range c.Keywords.All() {
			keywords.Put(name, c.mapTexts(arg, inward))
		}
		c.Self, c.Args, c.Keywords = inward(c.Self), args, keywords
		return c.mapTexts(method.run(c), func(v value.Value) value.Value { return out(c.Meter, v) })
	}
	return &borrowed
}

func markupMethods(text Table) Table {
	keep := func(_ *Meter, v value.Value) value.Value { return v }
	mark := func(_ *Meter, v value.Value) value.Value {
		if text, ok := v.(value.Text); ok {
			return Markup(text)
		}
		return v
	}
	escapeText := func(m *Meter, v value.Value) value.Value {
		if _, ok := v.(value.Text); ok {
			return m.Escape(v)
		}
		return v
	}
	table := maps.Clone(text)
	for name, method := range text {
		table[name] = borrow(method, keep, mark)
	}
	table["replace"] = borrow(text["replace"], escapeText, mark)
	table["join"] = borrow(text["join"], func(m *Meter, v value.Value) value.Value { return m.Escape(v) }, mark)
	table["format"] = onText("*", func(c *Call, text string) value.Value {
		return Markup(c.format(text, c.Args, c.Keywords, true))
	})
	return table
}

// highBytes is where the bytes above ASCII go while a method of text works on
// them: among the private characters, which have no case and are not spaces.
const highBytes = 0xe000

func widen(m *Meter, v value.Value) value.Value {
	if _, ok := AsText(v); ok {
		Fail("a method of bytes takes bytes, not text; call .decode() first")
	}
	data, ok := v.(value.Bytes)
	if !ok {
		return v
	}
	m.Walk(2 * len(data))
	wide := make([]byte, 0, len(data))
	for _, char := range []byte(data) {
		if char < utf8.RuneSelf {
			wide = append(wide, char)
		} else {
			wide = utf8.AppendRune(wide, highBytes+rune(char))
		}
	}
	return value.Text(m.Built(string(wide)))
}

func narrow(m *Meter, v value.Value) value.Value {
	text, ok := v.(value.Text)
	if !ok {
		return v
	}
	m.Walk(len(text))
	data := make([]byte, 0, len(text))
	for _, char := range text {
		data = append(data, byte(char))
	}
	return value.Bytes(m.Built(string(data)))
}

func bytesMethods(text Table) Table {
	table := Table{
		"decode": Define("encoding? errors?", decode),
		"hex": Define("", func(c *Call) value.Value {
			data := c.Self.(value.Bytes)
			c.Walk(len(data))
			c.GrowText(0, 2*len(data))
			return value.Text(hex.EncodeToString([]byte(data)))
		}),
	}
	for name := range strings.FieldsSeq(`capitalize center count endswith expandtabs find index isalnum isalpha isascii
		isdigit islower isspace istitle isupper join ljust lower lstrip partition removeprefix
		removesuffix replace rfind
		rindex rjust rpartition rsplit rstrip split splitlines startswith strip swapcase title upper zfill`) {
		table[name] = borrow(text[name], widen, narrow)
	}
	return table
}

// lastCharacter returns the highest character of the call's encoding.
func lastCharacter(c *Call) rune {
	switch strings.ReplaceAll(c.Lower(c.TextOr("encoding", "utf-8")), "_", "-") {
	case "utf-8", "utf8":
		return utf8.MaxRune
	case "ascii", "us-ascii":
		return 0x7f
	case "latin-1", "latin1", "iso-8859-1", "iso8859-1":
		return 0xff
	}
	panic(Fault("%s: the encoding must be utf-8, ascii or latin-1", c.Name))
}

// substitute returns what stands for a character that the encoding lacks.
func substitute(c *Call, replacement string) string {
	switch c.TextOr("errors", "strict") {
	case "ignore":
		return ""
	case "replace":
		return replacement
	}
	panic(Fault("%s: the value does not fit the encoding; pass errors='replace' or errors='ignore'", c.Name))
}

func encode(c *Call, text string) value.Value {
	last := lastCharacter(c)
	if last == utf8.MaxRune {
		return value.Bytes(text)
	}
	data := c.Builder()
	for _, char := range text {
		if char > last {
			data.Add(substitute(c, "?"))
		} else {
			data.Add(string([]byte{byte(char)}))
		}
	}
	return value.Bytes(data.String())
}

func decode(c *Call) value.Value {
	data, last, text := string(c.Self.(value.Bytes)), lastCharacter(c), c.Builder()
	if c.Walk(len(data)); last == utf8.MaxRune && utf8.ValidString(data) {
		return value.Text(data)
	}
	for data != "" {
		char, size := rune(data[0]), 1
		if last == utf8.MaxRune {
			char, size = utf8.DecodeRuneInString(data)
		}
		if char > last || (char == utf8.RuneError && size == 1) {
			text.Add(substitute(c, "\ufffd"))
		} else {
			text.Add(string(char))
		}
		data = data[size:]
	}
	return value.Text(text.String())
}
