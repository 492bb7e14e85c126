package filters

import (
	"strings"

	"brine/internal/language/jinja/python"
	"brine/internal/value"
)

const pageWidth = 80

// prettyPrinter lays a value out as Python's pprint does.
type prettyPrinter struct {
	*python.Meter
	text python.Builder
}

func prettyPrint(c *python.Call) value.Value {
	p := prettyPrinter{c.Meter, c.Builder()}
	p.print(p.sorted(c.Self), 0, 0)
	return value.Text(p.text.String())
}

// sorted returns a copy of v whose maps are in the order of their keys.
func (p *prettyPrinter) sorted(v value.Value) value.Value {
	p.Descend()
	defer p.Ascend()
	sortedItems := func() *value.List {
		list := p.CopyList(p.Items(v))
		for i, item := range list.Items {
			list.Items[i] = p.sorted(item)
		}
		return list
	}
	switch v := v.(type) {
	case *value.List:
		return sortedItems()
	case *python.Tuple:
		return p.NewTuple(sortedItems().Items...)
	case *value.Map:
		entries := p.NewMap()
		for _, key := range p.Sorted(v, p.rank, false).Items {
			p.Put(entries, key, p.sorted(p.Lookup(v, key)))
		}
		return entries
	}
	return v
}

// rank orders keys of any types: none, numbers, text, and then the rest.
func (p *prettyPrinter) rank(key value.Value) value.Value {
	switch key.(type) {
	case value.None:
		return p.NewTuple(value.Int(0))
	case value.Bool, value.Int, value.Float:
		return p.NewTuple(value.Int(1), key)
	case value.Text:
		return p.NewTuple(value.Int(2), key)
	}
	return p.NewTuple(value.Int(3), value.Text(p.Repr(key)))
}

// print writes v at a column, and leaves room after it for the brackets that close there.
func (p *prettyPrinter) print(v value.Value, column, after int) {
	line := p.Repr(v)
	if p.Width(line) <= pageWidth-column-after {
		p.text.Add(line)
		return
	}
	switch v := v.(type) {
	case *value.List:
		p.column("[", v.Items, "]", column, after, p.print)
	case *python.Tuple:
		end := ")"
		if len(v.Items) == 1 {
			end = ",)"
		}
		p.column("(", v.Items, end, column, after, p.print)
	case *value.Map:
		p.column("{", p.Items(v), "}", column, after, func(key value.Value, column, after int) {
			name := p.Repr(key)
			p.text.Add(name, ": ")
			p.print(p.Lookup(v, key), column+p.Width(name)+2, after)
		})
	case value.Text:
		p.longText(string(v), column, after)
	default:
		p.text.Add(line)
	}
}

func (p *prettyPrinter) column(
	open string, items []value.Value, end string, column, after int, write func(value.Value, int, int),
) {
	p.text.Add(open)
	for i, item := range items {
		if i == len(items)-1 {
			write(item, column+1, after+len(end))
			break
		}
		write(item, column+1, 1)
		p.text.Add(",\n", p.Repeat(" ", column+1))
	}
	p.text.Add(end)
}

// longText writes a text as literals one below the other, cut after its lines and spaces.
func (p *prettyPrinter) longText(text string, column, after int) {
	alone := column == 0
	if alone {
		column, after = 1, 1
	}
	var literals []string
	lines := p.Lines(text, true)
	for i, line := range lines {
		start := 0
		for end := 0; end < len(line); {
			rest := strings.TrimLeftFunc(line[end:], func(char rune) bool { return !python.IsSpace(char) })
			next, room := len(line)-len(strings.TrimLeftFunc(rest, python.IsSpace)), pageWidth-column
			if i == len(lines)-1 && next == len(line) {
				room -= after
			}
			if end > start && p.Width(p.Repr(value.Text(line[start:next]))) > room {
				literals, start = append(literals, p.Repr(value.Text(line[start:end]))), end
			}
			end = next
		}
		literals = append(literals, p.Repr(value.Text(line[start:])))
	}
	if len(literals) < 2 {
		p.text.Add(p.Repr(value.Text(text)))
		return
	}
	if alone {
		p.text.Add("(")
		defer p.text.Add(")")
	}
	p.text.Add(literals[0])
	for _, literal := range literals[1:] {
		p.text.Add("\n", p.Repeat(" ", column), literal)
	}
}
