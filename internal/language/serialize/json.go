package serialize

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode/utf16"

	"brine/internal/value"
)

// JSONOptions are those of Python's json.dumps. The zero value gives one line.
type JSONOptions struct {
	SortKeys bool
	// ASCII escapes all other characters.
	ASCII bool
	// Multiline puts each member on a line, after one Indent for each level.
	Multiline bool
	Indent    string
	// Comma and Colon replace the usual separators.
	Comma, Colon string
}

// JSON returns v as JSON, with no final newline.
func JSON(v value.Value, options JSONOptions) (string, error) {
	w := jsonWriter{JSONOptions: options}
	switch {
	case w.Comma != "":
	case w.Multiline:
		w.Comma = ","
	default:
		w.Comma = ", "
	}
	if w.Colon == "" {
		w.Colon = ": "
	}
	if err := w.value(v, 0); err != nil {
		return "", err
	}
	return w.out.String(), nil
}

type jsonWriter struct {
	JSONOptions
	out strings.Builder
}

func (w *jsonWriter) value(v value.Value, depth int) error {
	v, err := resolve(v)
	if err != nil {
		return err
	}
	switch v := v.(type) {
	case *value.List:
		return w.members("[]", len(v.Items), depth, func(i int) error { return w.value(v.Items[i], depth+1) })
	case *value.Map:
		entries := entriesOf(v, w.SortKeys)
		return w.members("{}", len(entries), depth, func(i int) error {
			key, err := jsonSpelling(entries[i].key)
			if err != nil {
				return err
			}
			w.text(key)
			w.out.WriteString(w.Colon)
			return w.value(entries[i].item, depth+1)
		})
	case value.Text:
		w.text(string(v))
		return nil
	default:
		spelling, err := jsonSpelling(v)
		w.out.WriteString(spelling)
		return err
	}
}

func (w *jsonWriter) members(brackets string, count, depth int, write func(i int) error) error {
	if depth >= value.MaxDepth {
		return errTooDeep
	}
	w.out.WriteByte(brackets[0])
	for i := range count {
		if i > 0 {
			w.out.WriteString(w.Comma)
		}
		w.newLine(depth + 1)
		if w.out.Len() > MaxSize {
			return errTooLarge
		}
		if err := write(i); err != nil {
			return err
		}
	}
	if count > 0 {
		w.newLine(depth)
	}
	return w.out.WriteByte(brackets[1])
}

func (w *jsonWriter) newLine(depth int) {
	if !w.Multiline {
		return
	}
	w.out.WriteByte('\n')
	for ; depth > 0 && w.out.Len() <= MaxSize; depth-- {
		w.out.WriteString(w.Indent)
	}
}

func jsonSpelling(scalar value.Value) (string, error) {
	switch scalar := scalar.(type) {
	case value.None:
		return "null", nil
	case value.Bool:
		return strings.ToLower(value.Str(scalar)), nil
	case value.Float:
		if math.IsNaN(float64(scalar)) {
			return "NaN", nil
		}
		return strings.Replace(value.Str(scalar), "inf", "Infinity", 1), nil
	case value.Bytes:
		return "", errors.New("JSON cannot hold bytes; pass them through base64_encode")
	default:
		return value.Str(scalar), nil
	}
}

func (w *jsonWriter) text(text string) {
	w.out.WriteByte('"')
	for _, char := range text {
		switch {
		case char == '"' || char == '\\':
			w.out.WriteByte('\\')
			w.out.WriteRune(char)
		case char >= ' ' && (char <= '~' || !w.ASCII):
			w.out.WriteRune(char)
		case strings.ContainsRune("\b\f\n\r\t", char):
			w.out.WriteByte('\\')
			w.out.WriteByte("bfnrt"[strings.IndexRune("\b\f\n\r\t", char)])
		default:
			for _, unit := range utf16.AppendRune(nil, char) {
				fmt.Fprintf(&w.out, `\u%04x`, unit)
			}
		}
	}
	w.out.WriteByte('"')
}
