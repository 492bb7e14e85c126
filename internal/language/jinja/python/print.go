package python

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"brine/internal/value"
)

// Printable is a value that has its own repr.
type Printable interface{ Repr(m *Meter) string }

// Textual is a value that has its own str.
type Textual interface{ Text() string }

// Str is Python's str.
func (m *Meter) Str(v value.Value) string {
	switch v := v.(type) {
	case value.Text:
		return string(v)
	case Markup:
		return string(v)
	case value.Int:
		m.Step(1)
		return strconv.FormatInt(int64(v), 10)
	case Textual:
		return v.Text()
	}
	if isBlank(v) {
		return ""
	}
	return m.Repr(v)
}

// Repr is Python's repr.
func (m *Meter) Repr(v value.Value) string {
	p := printer{Builder: m.Builder()}
	p.print(v)
	return p.String()
}

type printer struct {
	Builder
	// around holds the lists and maps being printed, to notice one that holds itself.
	around []value.Value
}

func (p *printer) print(v value.Value) {
	m := p.meter
	m.Descend()
	switch v := v.(type) {
	case value.None, value.Bool, value.Int, value.Float:
		m.Step(4)
		p.Add(value.Repr(v))
	case value.Text:
		p.literal(string(v), v)
	case value.Bytes:
		p.literal(string(v), v)
	case Markup:
		p.items("Markup(", []value.Value{value.Text(v)}, ")")
	case *value.List:
		p.once(v, "[...]", func() { p.items("[", v.Items, "]") })
	case *value.Map:
		p.once(v, "{...}", func() { p.entries(v) })
	case *Tuple:
		if len(v.Items) == 1 {
			p.items("(", v.Items, ",)")
		} else {
			p.items("(", v.Items, ")")
		}
	case *Range:
		bounds := []value.Value{value.Int(v.Start), value.Int(v.Stop), value.Int(v.Step)}
		if v.Step == 1 {
			bounds = bounds[:2]
		}
		p.items("range(", bounds, ")")
	case *View:
		p.view(v)
	case Printable:
		p.Add(v.Repr(m))
	default:
		p.unprintable(v)
	}
	m.Ascend()
}

// unprintable fails for a value that Python prints as a memory address, since that is always a mistake in the template.
func (p *printer) unprintable(v value.Value) {
	switch v := v.(type) {
	case *Generator:
		Fail("a generator cannot be printed; add |list or |join")
	case *Function:
		Fail("%s is a function and cannot be printed; call it with (), or write ['%s'] for a key of that name", v.Name,
			v.Name)
	}
	if !isBlank(v) {
		Fail("a value of type %s cannot be printed", v.TypeName())
	}
	p.Add("Undefined")
}

func (p *printer) literal(text string, v value.Value) {
	p.meter.Walk(len(text))
	escapes := 0
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			escapes++
		}
	}
	p.meter.Step(2 + 2*escapes)
	p.Add(value.Repr(v))
}

func (p *printer) once(container value.Value, again string, write func()) {
	p.meter.Step(1 + len(p.around)/4)
	if slices.Contains(p.around, container) {
		p.Add(again)
		return
	}
	p.around = append(p.around, container)
	write()
	p.around = p.around[:len(p.around)-1]
}

func (p *printer) items(open string, items []value.Value, end string) {
	p.Add(open)
	for i, item := range items {
		if i > 0 {
			p.Add(", ")
		}
		p.print(item)
	}
	p.Add(end)
}

func (p *printer) entries(entries *value.Map) {
	p.Add("{")
	separator := ""
	for key, item := range entries.All() {
		p.Add(separator)
		p.print(p.meter.fromKey(key))
		p.Add(": ")
		p.print(item)
		separator = ", "
	}
	p.Add("}")
}

func (p *printer) view(view *View) {
	switch items := p.meter.Items(view); {
	case view.Kind != Set:
		p.items(string(view.Kind)+"([", items, "])")
	case len(items) == 0:
		p.Add("set()")
	default:
		p.items("{", items, "}")
	}
}

// ascii is Python's ascii.
func (m *Meter) ascii(v value.Value) string {
	text := m.Builder()
	for _, char := range m.Repr(v) {
		switch {
		case char < utf8.RuneSelf:
			text.Add(string(char))
		case char <= 0xff:
			text.Add(fmt.Sprintf(`\x%02x`, char))
		case char <= 0xffff:
			text.Add(fmt.Sprintf(`\u%04x`, char))
		default:
			text.Add(fmt.Sprintf(`\U%08x`, char))
		}
	}
	return text.String()
}

// Escape makes v safe for HTML, unless it is already.
func (m *Meter) Escape(v value.Value) Markup {
	switch v := v.(type) {
	case Markup:
		return v
	case Textual:
		return Markup(v.Text())
	}
	text, escaped := m.Str(v), m.Builder()
	m.Walk(len(text))
	for {
		at := strings.IndexAny(text, `&<>'"`)
		if at < 0 {
			escaped.Add(text)
			return Markup(escaped.String())
		}
		entities := [...]string{"&amp;", "&lt;", "&gt;", "&#39;", "&#34;"}
		escaped.Add(text[:at], entities[strings.IndexByte(`&<>'"`, text[at])])
		text = text[at+1:]
	}
}

// IsMarkup reports whether v is Markup.
func IsMarkup(v value.Value) bool {
	_, ok := v.(Markup)
	return ok
}

// TextOrMarkup returns text as Markup if it is safe.
func TextOrMarkup(text string, safe bool) value.Value {
	if safe {
		return Markup(text)
	}
	return value.Text(text)
}

// Show is Str, with Escape if escaping is set.
func (m *Meter) Show(v value.Value, escaping bool) string {
	if escaping {
		return string(m.Escape(v))
	}
	return m.Str(v)
}
