package value

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// JSONFormat says how to write JSON. The zero value writes one line, with keys in their order.
//
// Unless Python is set, the result is always valid, and safe to print on a terminal. What JSON
// cannot hold changes (see FitsJSON): bytes become text, with U+FFFD for each byte that is not
// UTF-8, and non-finite numbers and keys that are not text become text.
type JSONFormat struct {
	// Multiline puts each member on its own line, after one Indent for each level.
	Multiline bool
	Indent    string
	// Comma and Colon, if set, replace the usual separators.
	Comma, Colon string
	// SortKeys writes maps in the order of Map.SortedEntries.
	SortKeys bool
	// ASCII escapes every character outside ASCII.
	ASCII bool
	// Python writes what json.dumps does: NaN and Infinity have no quotes, and the only control
	// characters escaped are those below the space. Bytes, and nesting past MaxDepth, are errors.
	Python bool
	// Resolve, if set, is called for each value, and turns the caller's own types into this package's.
	Resolve func(Value) (Value, error)
}

// IndentedJSON returns the format with the given spaces for each level, or on one line if they are negative.
func IndentedJSON(spaces int) JSONFormat {
	return JSONFormat{Multiline: spaces >= 0, Indent: strings.Repeat(" ", max(spaces, 0))}
}

// AppendJSON appends v in the format IndentedJSON(indent), which can write any value.
func AppendJSON(dst []byte, v Value, indent int) []byte {
	w := jsonWriter{JSONFormat: IndentedJSON(indent), buffer: dst}
	w.value(v, 0)
	return w.buffer
}

// Write writes v with no final newline. It holds only a small piece of the document at a time.
func (f JSONFormat) Write(out io.Writer, v Value) error {
	w := jsonWriter{JSONFormat: f, out: out}
	w.value(v, 0)
	w.flush()
	return w.err
}

// HTMLSafeJSON escapes a JSON document so that it can stand in HTML and in single quotes, as Jinja's tojson does.
func HTMLSafeJSON(document string) string {
	return strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`, "'", `\u0027`).Replace(document)
}

// jsonPiece is how many bytes JSONFormat.Write collects before it passes them on.
const jsonPiece = 32 << 10

type jsonWriter struct {
	JSONFormat
	buffer []byte
	// out is nil if the whole document stays in buffer.
	out io.Writer
	// err is the first failure, which ends the writing.
	err error
}

func (w *jsonWriter) flush() {
	if w.err == nil {
		_, w.err = w.out.Write(w.buffer)
	}
	w.buffer = w.buffer[:0]
}

func (w *jsonWriter) write(text string) {
	for w.out != nil && len(w.buffer)+len(text) > jsonPiece {
		room := max(jsonPiece-len(w.buffer), 0)
		w.buffer, text = append(w.buffer, text[:room]...), text[room:]
		w.flush()
	}
	w.buffer = append(w.buffer, text...)
}

func (w *jsonWriter) value(v Value, depth int) {
	if w.err == nil && w.Resolve != nil {
		v, w.err = w.Resolve(v)
	}
	if w.err != nil {
		return
	}
	switch v := v.(type) {
	case *List:
		w.members("[]", len(v.Items), depth, func(i int) { w.value(v.Items[i], depth+1) })
	case *Map:
		var sorted []Entry
		if w.SortKeys {
			sorted = v.SortedEntries()
		}
		w.members("{}", v.Len(), depth, func(i int) {
			key, item := v.entries[i].key, v.entries[i].item
			if w.SortKeys {
				key, item = sorted[i].Key, sorted[i].Item
			}
			w.scalar(key, true)
			w.write(cmp.Or(w.Colon, ": "))
			w.value(item, depth+1)
		})
	default:
		w.scalar(v, false)
	}
}

func (w *jsonWriter) members(brackets string, count, depth int, member func(i int)) {
	if w.Python && depth >= MaxDepth {
		w.err = fmt.Errorf("lists and maps are nested more than %d deep, or one holds itself", MaxDepth)
		return
	}
	comma := ", "
	if w.Multiline {
		comma = ","
	}
	w.write(brackets[:1])
	for i := 0; i < count && w.err == nil; i++ {
		if i > 0 {
			w.write(cmp.Or(w.Comma, comma))
		}
		w.newLine(depth + 1)
		member(i)
	}
	if count > 0 {
		w.newLine(depth)
	}
	w.write(brackets[1:])
}

func (w *jsonWriter) newLine(depth int) {
	if !w.Multiline {
		return
	}
	w.write("\n")
	for ; depth > 0 && w.err == nil; depth-- {
		w.write(w.Indent)
	}
}

// scalar writes anything but a list or a map. JSON takes a key only as text, so a key always gets quotes.
func (w *jsonWriter) scalar(v Value, isKey bool) {
	quote := ""
	if isKey {
		quote = `"`
	}
	switch v := v.(type) {
	case nil, None:
		w.buffer = append(append(w.buffer, quote...), "null"...)
	case Bool:
		w.buffer = strconv.AppendBool(append(w.buffer, quote...), bool(v))
	case Int:
		w.buffer = strconv.AppendInt(append(w.buffer, quote...), int64(v), 10)
	case Float:
		if number := float64(v); !w.Python && (math.IsNaN(number) || math.IsInf(number, 0)) {
			quote = `"`
		}
		w.buffer = appendJSONFloat(append(w.buffer, quote...), float64(v))
	default:
		if _, isBytes := v.(Bytes); isBytes && w.Python && w.err == nil {
			w.err = errors.New("JSON cannot hold bytes; pass them through base64_encode")
		}
		w.text(AsText(v))
		return
	}
	w.write(quote)
}

func appendJSONFloat(dst []byte, number float64) []byte {
	switch {
	case math.IsNaN(number):
		return append(dst, "NaN"...)
	case math.IsInf(number, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(number, -1):
		return append(dst, "-Infinity"...)
	default:
		return appendFloat(dst, number)
	}
}

func (w *jsonWriter) text(text string) {
	if w.out == nil {
		// The spare room holds the escapes of ordinary lines, so a large text is not copied twice.
		w.buffer = slices.Grow(w.buffer, len(text)+len(text)/8+2)
	}
	w.write(`"`)
	copied := 0
	for at := 0; at < len(text); {
		if next := text[at]; next >= ' ' && next < 0x7f && next != '"' && next != '\\' {
			at++
			continue
		}
		char, size := utf8.DecodeRuneInString(text[at:])
		isInvalid := char == utf8.RuneError && size == 1
		if char >= 0x7f && !isInvalid && !w.ASCII && (w.Python || !IsControl(char)) {
			at += size
			continue
		}
		w.write(text[copied:at])
		w.escape(char)
		at += size
		copied = at
	}
	w.write(text[copied:])
	w.write(`"`)
}

func (w *jsonWriter) escape(char rune) {
	const hex = "0123456789abcdef"
	switch short := strings.IndexRune("\"\\\n\r\t\b\f", char); {
	case short >= 0:
		w.buffer = append(w.buffer, '\\', `"\nrtbf`[short])
	case char == utf8.RuneError && !w.ASCII:
		w.buffer = utf8.AppendRune(w.buffer, char)
	case char > 0xFFFF:
		high, low := utf16.EncodeRune(char)
		w.escape(high)
		w.escape(low)
	default:
		w.buffer = append(w.buffer, '\\', 'u', hex[char>>12], hex[char>>8&15], hex[char>>4&15], hex[char&15])
	}
}

// IsControl reports whether a terminal may act on char instead of showing it:
// C0, DEL, C1, the line and paragraph separators, and the bidirectional
// embeddings, overrides and isolates.
func IsControl(char rune) bool {
	return char < ' ' || (char >= 0x7f && char <= 0x9f) ||
		(char >= 0x2028 && char <= 0x202e) || (char >= 0x2066 && char <= 0x2069)
}
