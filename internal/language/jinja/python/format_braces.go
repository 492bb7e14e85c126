package python

import (
	"strings"

	"brine/internal/value"
)

// braceFormatter is one call of str.format.
type braceFormatter struct {
	*Meter
	args     []value.Value
	keywords *value.Map
	escaping bool
	// automatic counts the fields like {}, which do not mix with those like {0}.
	automatic int
	numbered  bool
}

func (m *Meter) format(format string, args []value.Value, keywords *value.Map, escaping bool) string {
	f := braceFormatter{Meter: m, args: args, keywords: keywords, escaping: escaping}
	return f.expand(format, 0)
}

func (f *braceFormatter) expand(format string, depth int) string {
	f.Walk(len(format))
	result := f.Builder()
	for {
		at := strings.IndexAny(format, "{}")
		if at < 0 {
			result.Add(format)
			return result.String()
		}
		if at+1 < len(format) && format[at+1] == format[at] {
			result.Add(format[:at+1])
			format = format[at+2:]
			continue
		}
		end := at + fieldLength(format[at:])
		result.Add(format[:at], f.field(format[at+1:end-1], depth))
		format = format[end:]
	}
}

func fieldLength(text string) int {
	open := 0
	for at := 0; at < len(text) && text[0] == '{'; at++ {
		switch text[at] {
		case '{':
			open++
		case '}':
			if open--; open == 0 {
				return at + 1
			}
		}
	}
	panic(Fault("format: a brace has no partner; write {{ or }} for a brace itself"))
}

func (f *braceFormatter) field(field string, depth int) string {
	f.Step(4)
	if depth > 1 {
		Fail("format: fields are nested too deep")
	}
	v := f.argument(takeUntil(&field, ".[!:"))
	for opener := takeByte(&field, ".["); opener != 0; opener = takeByte(&field, ".[") {
		v = f.member(v, opener, &field)
	}
	if takeByte(&field, "!") != 0 {
		conversion := takeByte(&field, "sra")
		if conversion == 0 {
			Fail("format: a ! must be followed by s, r or a")
		}
		v = f.convert(v, conversion)
	}
	if takeByte(&field, ":") == 0 && field != "" {
		Fail("format: a field must be a name or a number, then !conversion, then :specification")
	}
	if field != "" {
		field = f.expand(field, depth+1)
	}
	return f.Show(TextOrMarkup(f.formatValue(v, field), IsMarkup(v)), f.escaping)
}

func takeUntil(text *string, stops string) string {
	at := strings.IndexAny(*text, stops)
	if at < 0 {
		at = len(*text)
	}
	taken := (*text)[:at]
	*text = (*text)[at:]
	return taken
}

// PathKey reads one step of a path such as a.0.b: digits are an index.
func PathKey(name string) value.Value {
	rest := name
	if index := takeNumber(&rest); index >= 0 && rest == "" {
		return value.Int(index)
	}
	return value.Text(name)
}

func (f *braceFormatter) argument(name string) value.Value {
	key := PathKey(name)
	index, isIndex := key.(value.Int)
	switch {
	case name == "":
		index = value.Int(f.automatic)
		f.automatic++
	case isIndex:
		f.numbered = true
	default:
		item := f.Lookup(f.keywords, key)
		if item == nil {
			Fail("format: no value is given for the field %s%s", Quote(name), Hint(name, TextKeys(f.keywords)))
		}
		return item
	}
	if f.numbered && f.automatic > 0 {
		Fail("format: fields like {} and {0} cannot be mixed")
	}
	if int(index) >= len(f.args) {
		Fail("format: field %d has no value, since %d are given", index, len(f.args))
	}
	return f.args[index]
}

func (f *braceFormatter) member(owner value.Value, opener byte, field *string) value.Value {
	var key, member value.Value
	if opener == '.' {
		key = value.Text(takeUntil(field, ".[!:"))
		member = f.Dot(owner, key)
	} else {
		if key = PathKey(takeUntil(field, "]")); takeByte(field, "]") == 0 {
			Fail("format: a [ in a field has no ]")
		}
		member = f.Index(owner, key)
	}
	if member == nil {
		return f.Missing(owner, key, nil)
	}
	return member
}
