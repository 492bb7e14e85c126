package filters

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf16"

	"brine/internal/language/jinja/python"
	"brine/internal/value"
)

// jsonWriter writes what Jinja's tojson does, byte for byte: sorted keys, only ASCII, and nothing that means something in HTML.
type jsonWriter struct {
	*python.Meter
	text     python.Builder
	indented bool
	margin   string
}

func toJSON(c *python.Call) value.Value {
	w := jsonWriter{Meter: c.Meter, text: c.Builder(), indented: !python.IsNone(c.Arg("indent"))}
	var isText bool
	if w.margin, isText = python.AsText(c.Arg("indent")); !isText {
		w.margin = c.Repeat(" ", c.Int("indent", 0))
	}
	w.write(c.Self, 0)
	return python.Markup(w.text.String())
}

func (w *jsonWriter) write(v value.Value, depth int) {
	w.Descend()
	switch v := v.(type) {
	case value.Text, python.Markup:
		w.quote(w.Str(v))
	case *value.List, *python.Tuple:
		w.sequence("[", w.Items(v), "]", depth, func(item value.Value) { w.write(item, depth+1) })
	case *value.Map:
		keys := w.Sorted(v, func(key value.Value) value.Value { return key }, false)
		w.sequence("{", keys.Items, "}", depth, func(key value.Value) {
			name, isText := python.AsText(key)
			if !isText {
				name = w.scalar(key)
			}
			w.quote(name)
			w.text.Add(": ")
			w.write(w.Lookup(v, key), depth+1)
		})
	default:
		w.text.Add(w.scalar(v))
	}
	w.Ascend()
}

func (w *jsonWriter) scalar(v value.Value) string {
	switch v := v.(type) {
	case value.None:
		return "null"
	case value.Bool, value.Int:
		return strings.ToLower(w.Str(v))
	case value.Float:
		if math.IsNaN(float64(v)) {
			return "NaN"
		}
		return strings.Replace(w.Str(v), "inf", "Infinity", 1)
	}
	python.Need(v)
	panic(python.Fault("tojson: JSON cannot hold a value of type %s; a view or a generator needs |list", v.TypeName()))
}

func (w *jsonWriter) sequence(open string, items []value.Value, end string, depth int, write func(value.Value)) {
	w.text.Add(open)
	for i, item := range items {
		if i > 0 {
			w.text.Add(",")
		}
		if w.indented {
			w.text.Add("\n", w.Repeat(w.margin, depth+1))
		} else if i > 0 {
			w.text.Add(" ")
		}
		write(item)
	}
	if w.indented && len(items) > 0 {
		w.text.Add("\n", w.Repeat(w.margin, depth))
	}
	w.text.Add(end)
}

func (w *jsonWriter) quote(text string) {
	w.Walk(len(text))
	w.text.Add(`"`)
	copied := 0
	for at, char := range text {
		switch char {
		case '"', '\\', '<', '>', '&', '\'':
		default:
			if char >= ' ' && char <= '~' {
				continue
			}
		}
		w.text.Add(text[copied:at])
		copied = min(at+len(string(char)), len(text))
		if short := strings.IndexRune("\"\\\n\r\t\b\f", char); short >= 0 {
			w.text.Add(`\`, `"\nrtbf`[short:short+1])
			continue
		}
		for _, unit := range utf16.AppendRune(nil, char) {
			w.Step(2)
			w.text.Add(fmt.Sprintf(`\u%04x`, unit))
		}
	}
	w.text.Add(text[copied:], `"`)
}
