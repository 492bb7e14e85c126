package output

import (
	"bufio"
	"strings"
	"unicode/utf8"

	"brine/internal/value"
)

const (
	// yamlWidth is the column after which text is folded at its next space.
	yamlWidth = 80
	// yamlMaxImplicitKey is under YAML's limit of 1,024 for a key with no "?".
	yamlMaxImplicitKey = 1000
)

// yamlWriter lays YAML out as Salt does. It is not the YAML library's emitter,
// which lets bidirectional overrides through to the terminal.
type yamlWriter struct {
	out    *bufio.Writer
	step   int
	column int
}

func writeYAML(out *bufio.Writer, v value.Value, indent int) {
	y := yamlWriter{out: out, step: max(indent, 2)}
	if indent < 0 {
		y.flow(v)
	} else {
		y.block(v, 0)
	}
	y.newLine(0)
}

// block writes v from the current position, and its later lines at indent.
func (y *yamlWriter) block(v value.Value, indent int) {
	if !isFilledCollection(v) {
		y.scalar(v, max(indent, y.step))
		return
	}
	switch v := v.(type) {
	case *value.List:
		for i, item := range v.Items {
			if i > 0 {
				y.newLine(indent)
			}
			y.write("- ")
			if item = built(item); isFilledCollection(item) {
				y.write(strings.Repeat(" ", y.step-2))
			}
			y.block(item, indent+y.step)
		}
	case *value.Map:
		for i, e := range sortedEntries(v) {
			if i > 0 {
				y.newLine(indent)
			}
			y.blockEntry(e, indent)
		}
	}
}

func (y *yamlWriter) blockEntry(e entry, indent int) {
	if key := yamlOneLine(e.key, yamlBlockKey); len(key) > yamlMaxImplicitKey {
		y.write("? " + key)
		y.newLine(indent)
	} else {
		y.write(key)
	}
	y.write(":")
	e.item = built(e.item)
	_, isList := e.item.(*value.List)
	switch {
	case !isFilledCollection(e.item):
		y.write(" ")
		indent += y.step
	case isList:
		y.newLine(indent)
	default:
		indent += y.step
		y.newLine(indent)
	}
	y.block(e.item, indent)
}

func (y *yamlWriter) flow(v value.Value) {
	switch v := built(v).(type) {
	case *value.List:
		y.write("[")
		for i, item := range v.Items {
			if i > 0 {
				y.write(", ")
			}
			y.flow(item)
		}
		y.write("]")
	case *value.Map:
		y.write("{")
		for i, e := range sortedEntries(v) {
			if i > 0 {
				y.write(", ")
			}
			key := yamlOneLine(e.key, yamlFlow)
			if len(key) > yamlMaxImplicitKey {
				y.write("? ")
			}
			y.write(key + ": ")
			y.flow(e.item)
		}
		y.write("}")
	default:
		y.write(yamlOneLine(v, yamlFlow))
	}
}

// scalar writes what has no members, on several lines if it is long text.
func (y *yamlWriter) scalar(v value.Value, indent int) {
	switch v.(type) {
	case *value.List, *value.Map:
		y.flow(v)
		return
	}
	written, mayFold := yamlScalar(v, yamlBlockValue)
	if !mayFold {
		y.write(written)
		return
	}
	for written != "" {
		// A reader drops the first of a run of line breaks, so each run gets one more.
		line, rest, broken := strings.Cut(written, "\n")
		y.fold(line, indent)
		written = strings.TrimLeft(rest, "\n")
		if broken {
			y.write(strings.Repeat("\n", 1+len(rest)-len(written)))
			y.newLine(indent)
		}
	}
}

// fold breaks a long line only at a lone space inside the text, which is what
// a reader turns the break back into.
func (y *yamlWriter) fold(line string, indent int) {
	for start := 0; ; {
		length := strings.IndexByte(line[start:], ' ')
		if length < 0 {
			y.write(line[start:])
			return
		}
		space := start + length
		y.write(line[start:space])
		if y.column > yamlWidth && length > 0 && space > 1 && space < len(line)-2 && line[space+1] != ' ' {
			y.newLine(indent)
		} else {
			y.write(" ")
		}
		start = space + 1
	}
}

func (y *yamlWriter) write(text string) {
	_, _ = y.out.WriteString(text)
	y.column += utf8.RuneCountInString(text)
}

func (y *yamlWriter) newLine(indent int) {
	_ = y.out.WriteByte('\n')
	writeSpaces(y.out, indent)
	y.column = indent
}

func isFilledCollection(v value.Value) bool {
	switch v.(type) {
	case *value.List, *value.Map:
		return value.Truthy(v)
	default:
		return false
	}
}
