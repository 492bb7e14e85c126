package python

import (
	"strings"

	"brine/internal/value"
)

// percentFormatter is one use of text % values.
type percentFormatter struct {
	*Meter
	rest     string
	operand  value.Value
	unused   []value.Value
	escaping bool
}

func (m *Meter) percent(format string, operand value.Value, escaping bool) string {
	m.Walk(len(format))
	f := percentFormatter{m, format, operand, []value.Value{operand}, escaping}
	if tuple, ok := operand.(*Tuple); ok {
		f.unused = tuple.Items
	}
	result := m.Builder()
	for {
		literal, rest, found := strings.Cut(f.rest, "%")
		if result.Add(literal); !found {
			break
		}
		if f.rest = rest; takeByte(&f.rest, "%") != 0 {
			result.Add("%")
		} else {
			result.Add(f.field())
		}
	}
	switch operand.(type) {
	case *value.Map, *value.List:
		// Python takes these for mappings, which a format need not use.
	default:
		if len(f.unused) > 0 {
			Need(operand)
			Fail("the format has fewer %% fields than there are values")
		}
	}
	return result.String()
}

func (f *percentFormatter) next() value.Value {
	if len(f.unused) == 0 {
		Fail("the format has more %% fields than there are values; give them as a tuple, in round brackets")
	}
	v := f.unused[0]
	f.unused = f.unused[1:]
	return v
}

func (f *percentFormatter) selectKey() {
	name, rest, closed := strings.Cut(f.rest, ")")
	entries, isMap := f.operand.(*value.Map)
	if !closed || !isMap {
		Need(f.operand)
		Fail("a field like %%(name)s needs its closing bracket, and a map of values")
	}
	item := f.Lookup(entries, value.Text(name))
	if item == nil {
		Need(f.Missing(entries, value.Text(name), nil))
	}
	f.rest, f.unused = rest, []value.Value{item}
}

// amount reads a width or a precision, which * takes from the values.
func (f *percentFormatter) amount() int {
	if takeByte(&f.rest, "*") == 0 {
		return max(takeNumber(&f.rest), 0)
	}
	amount, ok := AsInt(f.next())
	if !ok {
		Fail("a * in a format needs an integer")
	}
	return clamp(amount)
}

func (f *percentFormatter) spec() spec {
	s := spec{precision: -1}
	flags := f.rest[:len(f.rest)-len(strings.TrimLeft(f.rest, "-+ #0"))]
	f.rest = f.rest[len(flags):]
	s.alternate, s.zero = strings.Contains(flags, "#"), strings.Contains(flags, "0")
	if strings.Contains(flags, "+") {
		s.sign = '+'
	} else if strings.Contains(flags, " ") {
		s.sign = ' '
	}
	if s.width = f.amount(); s.width < 0 || strings.Contains(flags, "-") {
		s.width, s.align, s.zero = max(s.width, -s.width), '<', false
	}
	if takeByte(&f.rest, ".") != 0 {
		s.precision = max(f.amount(), 0)
	}
	takeByte(&f.rest, "hlL")
	if s.verb = takeByte(&f.rest, "sracdiuoxXeEfFgG"); s.verb == 0 {
		Fail("a %% in the format is not followed by a known letter; write %%%% for a per cent sign")
	}
	return s
}

func (f *percentFormatter) field() string {
	f.Step(4)
	if takeByte(&f.rest, "(") != 0 {
		f.selectKey()
	}
	s := f.spec()
	v := f.next()
	whole, isWhole := AsInt(v)
	number, isNumber := AsFloat(v)
	switch s.verb {
	case 's', 'r', 'a':
		return f.text(f.convert(v, s.verb), s)
	case 'c':
		if text, ok := AsText(v); ok && f.Width(text) == 1 {
			return f.text(v, s)
		} else if isWhole {
			return f.text(value.Text(character(whole)), s)
		}
	case 'd', 'i', 'u', 'o', 'x', 'X':
		if isWhole {
			return f.formatInt(whole, s)
		} else if isNumber && strings.IndexByte("diu", s.verb) >= 0 {
			return f.formatInt(int64(Truncate(number)), s)
		}
	default:
		if isNumber {
			return f.formatFloat(number, s)
		}
	}
	Need(v)
	panic(Fault("%%%c cannot format a value of type %s", s.verb, v.TypeName()))
}

func (f *percentFormatter) text(v value.Value, s spec) string {
	if s.zero = false; s.align == 0 {
		s.align = '>'
	}
	return f.formatText(f.Show(v, f.escaping), s)
}

// convert applies str, repr or ascii, by its first letter.
func (m *Meter) convert(v value.Value, conversion byte) value.Value {
	switch conversion {
	case 'r':
		return value.Text(m.Repr(v))
	case 'a':
		return value.Text(m.ascii(v))
	}
	return TextOrMarkup(m.Str(v), IsMarkup(v))
}
