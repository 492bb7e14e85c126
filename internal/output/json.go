package output

import (
	"unicode/utf8"

	"brine/internal/value"
)

// jsonPiece is how much of a long text is escaped at a time.
const jsonPiece = 32 << 10

// json writes what value.AppendJSON would append, a piece at a time, and ends the line.
func (p printer) json(v value.Value, indent int) {
	writer := jsonWriter{printer: p, indent: indent}
	writer.value(v, 0)
	p.write("\n")
}

type jsonWriter struct {
	printer
	indent  int
	scratch []byte
}

func (w *jsonWriter) value(v value.Value, depth int) {
	switch v := built(v).(type) {
	case *value.List:
		w.write("[")
		for i, item := range v.Items {
			w.separate(i, depth+1)
			w.value(item, depth+1)
		}
		w.close("]", len(v.Items), depth)
	case *value.Map:
		w.write("{")
		position := 0
		for key, item := range v.All() {
			w.separate(position, depth+1)
			w.scratch = value.AppendJSONKey(w.scratch[:0], key)
			_, _ = w.out.Write(w.scratch)
			w.write(": ")
			w.value(item, depth+1)
			position++
		}
		w.close("}", position, depth)
	case value.Text:
		w.text(string(v))
	case value.Bytes:
		w.text(string(v))
	default:
		_, _ = w.out.Write(w.encode(v))
	}
}

// encode's result holds until the next call.
func (w *jsonWriter) encode(v value.Value) []byte {
	w.scratch = value.AppendJSON(w.scratch[:0], v, -1)
	return w.scratch
}

func (w *jsonWriter) text(text string) {
	w.write(`"`)
	for text != "" {
		end := min(jsonPiece, len(text))
		// A piece must not end inside a character.
		for extra := 1; extra < utf8.UTFMax && end < len(text) && !utf8.RuneStart(text[end]); extra++ {
			end++
		}
		quoted := w.encode(value.Bytes(text[:end]))
		_, _ = w.out.Write(quoted[1 : len(quoted)-1])
		text = text[end:]
	}
	w.write(`"`)
}

func (w *jsonWriter) separate(position, depth int) {
	if position > 0 {
		w.write(",")
	}
	if w.indent >= 0 {
		w.newLine(depth)
	} else if position > 0 {
		w.write(" ")
	}
}

func (w *jsonWriter) close(bracket string, members, depth int) {
	if members > 0 && w.indent >= 0 {
		w.newLine(depth)
	}
	w.write(bracket)
}

func (w *jsonWriter) newLine(depth int) {
	w.write("\n")
	writeSpaces(w.out, w.indent*depth)
}
