package value

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Truthy reports whether v counts as true in a condition: everything does but
// none, false, zero and what is empty.
func Truthy(v Value) bool {
	switch v := v.(type) {
	case nil, None:
		return false
	case Bool:
		return bool(v)
	case Int:
		return v != 0
	case Float:
		return v != 0
	case Text:
		return v != ""
	case Bytes:
		return v != ""
	case *List:
		return len(v.Items) > 0
	case *Map:
		return v.Len() > 0
	default:
		return true
	}
}

// Str prints v as Python's str does: text as it is, and all else as Repr.
func Str(v Value) string {
	if text, ok := v.(Text); ok {
		return string(text)
	}
	return Repr(v)
}

// AsText is Str, except that it gives the content of bytes and not their notation.
func AsText(v Value) string {
	if data, ok := v.(Bytes); ok {
		return string(data)
	}
	return Str(v)
}

// Repr prints v as Python's repr does.
func Repr(v Value) string { return string(appendRepr(nil, v, nil)) }

// appendRepr is given the lists and maps around v, to notice one that holds itself.
func appendRepr(dst []byte, v Value, around []Value) []byte {
	switch v := v.(type) {
	case nil, None:
		return append(dst, "None"...)
	case Bool:
		if v {
			return append(dst, "True"...)
		}
		return append(dst, "False"...)
	case Int:
		return strconv.AppendInt(dst, int64(v), 10)
	case Float:
		return appendFloat(dst, float64(v))
	case Text:
		return appendLiteral(dst, string(v), false)
	case Bytes:
		return appendLiteral(append(dst, 'b'), string(v), true)
	case *List:
		if slices.Contains(around, Value(v)) {
			return append(dst, "[...]"...)
		}
		dst, around = append(dst, '['), append(around, v)
		for i, item := range v.Items {
			if i > 0 {
				dst = append(dst, ", "...)
			}
			dst = appendRepr(dst, item, around)
		}
		return append(dst, ']')
	case *Map:
		if slices.Contains(around, Value(v)) {
			return append(dst, "{...}"...)
		}
		dst, around = append(dst, '{'), append(around, v)
		for i := range v.Len() {
			if i > 0 {
				dst = append(dst, ", "...)
			}
			dst = append(appendRepr(dst, v.entries[i].key, nil), ": "...)
			dst = appendRepr(dst, v.entries[i].item, around)
		}
		return append(dst, '}')
	default:
		return append(dst, "<"+v.TypeName()+">"...)
	}
}

// appendFloat writes the shortest digits that read back as number, in a form
// that is never taken for an integer.
func appendFloat(dst []byte, number float64) []byte {
	switch size := math.Abs(number); {
	case math.IsNaN(number):
		return append(dst, "nan"...)
	case math.IsInf(number, 1):
		return append(dst, "inf"...)
	case math.IsInf(number, -1):
		return append(dst, "-inf"...)
	case size >= 1e16 || (size < 1e-4 && size != 0):
		return strconv.AppendFloat(dst, number, 'e', -1, 64)
	}
	start := len(dst)
	dst = strconv.AppendFloat(dst, number, 'f', -1, 64)
	if bytes.IndexByte(dst[start:], '.') < 0 {
		dst = append(dst, ".0"...)
	}
	return dst
}

func appendLiteral(dst []byte, text string, bytewise bool) []byte {
	quote := '\''
	if strings.ContainsRune(text, '\'') && !strings.ContainsRune(text, '"') {
		quote = '"'
	}
	dst = append(dst, byte(quote))
	for len(text) > 0 {
		char, size := utf8.DecodeRuneInString(text)
		isRawByte := text[0] >= utf8.RuneSelf && (bytewise || size == 1)
		if isRawByte {
			char, size = rune(text[0]), 1
		}
		switch {
		case char == quote || char == '\\':
			dst = append(dst, '\\', byte(char))
		case char == '\n':
			dst = append(dst, `\n`...)
		case char == '\r':
			dst = append(dst, `\r`...)
		case char == '\t':
			dst = append(dst, `\t`...)
		case !isRawByte && unicode.IsPrint(char):
			dst = append(dst, text[:size]...)
		case char <= 0xff:
			dst = fmt.Appendf(dst, `\x%02x`, char)
		case char <= 0xffff:
			dst = fmt.Appendf(dst, `\u%04x`, char)
		default:
			dst = fmt.Appendf(dst, `\U%08x`, char)
		}
		text = text[size:]
	}
	return append(dst, byte(quote))
}
