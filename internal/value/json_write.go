package value

import (
	"math"
	"slices"
	"strconv"
	"unicode/utf8"
)

// AppendJSON appends v as JSON, with keys in their order. Each level is
// indented by indent spaces; a negative indent gives one line.
//
// The result is always valid, and safe to print on a terminal. What JSON cannot
// hold changes (see FitsJSON): bytes become text, with U+FFFD for each byte that
// is not UTF-8, and non-finite numbers and keys that are not text become text.
func AppendJSON(dst []byte, v Value, indent int) []byte {
	return appendJSON(dst, v, indent, 0)
}

func appendJSON(dst []byte, v Value, indent, depth int) []byte {
	switch v := v.(type) {
	case nil, None:
		return append(dst, "null"...)
	case Bool:
		return strconv.AppendBool(dst, bool(v))
	case Int:
		return strconv.AppendInt(dst, int64(v), 10)
	case Float:
		return appendJSONFloat(dst, float64(v))
	case Text:
		return appendJSONText(dst, string(v))
	case Bytes:
		return appendJSONText(dst, string(v))
	case *List:
		dst = append(dst, '[')
		for i, item := range v.Items {
			dst = appendJSONSeparator(dst, i, indent, depth+1)
			dst = appendJSON(dst, item, indent, depth+1)
		}
		if len(v.Items) > 0 {
			dst = appendJSONLine(dst, indent, depth)
		}
		return append(dst, ']')
	case *Map:
		dst = append(dst, '{')
		for i := range v.Len() {
			dst = appendJSONSeparator(dst, i, indent, depth+1)
			dst = append(AppendJSONKey(dst, v.entries[i].key), ": "...)
			dst = appendJSON(dst, v.entries[i].item, indent, depth+1)
		}
		if v.Len() > 0 {
			dst = appendJSONLine(dst, indent, depth)
		}
		return append(dst, '}')
	default:
		return appendJSONText(dst, Str(v))
	}
}

func appendJSONSeparator(dst []byte, position, indent, depth int) []byte {
	if position > 0 {
		dst = append(dst, ',')
		if indent < 0 {
			return append(dst, ' ')
		}
	}
	return appendJSONLine(dst, indent, depth)
}

func appendJSONLine(dst []byte, indent, depth int) []byte {
	if indent < 0 {
		return dst
	}
	dst = append(dst, '\n')
	for range indent * depth {
		dst = append(dst, ' ')
	}
	return dst
}

// AppendJSONKey appends the key of a map, which JSON takes only as text.
func AppendJSONKey(dst []byte, key Value) []byte {
	start := len(dst)
	dst = appendJSON(dst, key, -1, 0)
	if dst[start] == '"' {
		return dst
	}
	return appendJSONText(dst[:start], string(dst[start:]))
}

func appendJSONFloat(dst []byte, number float64) []byte {
	switch {
	case math.IsNaN(number):
		return append(dst, `"NaN"`...)
	case math.IsInf(number, 1):
		return append(dst, `"Infinity"`...)
	case math.IsInf(number, -1):
		return append(dst, `"-Infinity"`...)
	default:
		return appendFloat(dst, number)
	}
}

func appendJSONText(dst []byte, text string) []byte {
	// The spare room holds the escapes of ordinary lines, so a large text is not copied twice.
	dst = append(slices.Grow(dst, len(text)+len(text)/8+2), '"')
	copied := 0
	for at := 0; at < len(text); {
		char, size := rune(text[at]), 1
		if char >= ' ' && char < 0x7f && char != '"' && char != '\\' {
			at++
			continue
		}
		if char >= utf8.RuneSelf {
			if char, size = utf8.DecodeRuneInString(text[at:]); size > 1 && !IsControl(char) {
				at += size
				continue
			}
		}
		dst = appendJSONEscape(append(dst, text[copied:at]...), char)
		at += size
		copied = at
	}
	return append(append(dst, text[copied:]...), '"')
}

func appendJSONEscape(dst []byte, char rune) []byte {
	const hex = "0123456789abcdef"
	switch char {
	case '"', '\\':
		return append(dst, '\\', byte(char))
	case '\n':
		return append(dst, `\n`...)
	case '\r':
		return append(dst, `\r`...)
	case '\t':
		return append(dst, `\t`...)
	case '\b':
		return append(dst, `\b`...)
	case '\f':
		return append(dst, `\f`...)
	case utf8.RuneError:
		return utf8.AppendRune(dst, char)
	default:
		return append(dst, '\\', 'u', hex[char>>12], hex[char>>8&15], hex[char>>4&15], hex[char&15])
	}
}

// IsControl reports whether a terminal may act on char instead of showing it:
// C0, DEL, C1, the line and paragraph separators, and the bidirectional
// embeddings, overrides and isolates.
func IsControl(char rune) bool {
	return char < ' ' || (char >= 0x7f && char <= 0x9f) ||
		(char >= 0x2028 && char <= 0x202e) || (char >= 0x2066 && char <= 0x2069)
}

// FitsJSON reports whether ParseJSON gives v back from what AppendJSON wrote.
func FitsJSON(v Value) bool {
	itemsLeft := MaxItems
	return fitsJSON(v, 0, &itemsLeft)
}

func fitsJSON(v Value, depth int, itemsLeft *int) bool {
	switch v := v.(type) {
	case nil, None, Bool, Int:
		return true
	case Float:
		return !math.IsNaN(float64(v)) && !math.IsInf(float64(v), 0)
	case Text:
		return utf8.ValidString(string(v))
	case *List:
		if *itemsLeft -= len(v.Items); *itemsLeft < 0 || depth == MaxDepth {
			return false
		}
		return !slices.ContainsFunc(v.Items, func(item Value) bool { return !fitsJSON(item, depth+1, itemsLeft) })
	case *Map:
		if *itemsLeft -= v.Len(); *itemsLeft < 0 || depth == MaxDepth {
			return false
		}
		for key, item := range v.All() {
			if text, ok := key.(Text); !ok || !utf8.ValidString(string(text)) || !fitsJSON(item, depth+1, itemsLeft) {
				return false
			}
		}
		return true
	default:
		return false
	}
}
