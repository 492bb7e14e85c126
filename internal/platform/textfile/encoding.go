package textfile

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// ByteOrderMark is the character that some editors put at the start of a file.
const ByteOrderMark = "\uFEFF"

// Encoding is a way to write text as bytes.
type Encoding struct {
	// Name is Python's for the encoding. If it is empty, text stays as it is.
	Name string
	// Errors says what becomes of a character that the encoding lacks, as Python's argument of that name does.
	Errors string
}

// Encode returns the bytes of a text. It refuses an unknown encoding even if the text is empty.
func (e Encoding) Encode(text string) (string, error) {
	if e.Name == "" {
		return text, nil
	}
	name := strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(e.Name))
	if name == "utf8sig" || name == "utf16" || name == "utf32" {
		text = ByteOrderMark + text
	}
	bigEndian := strings.HasSuffix(name, "be")
	switch name {
	case "utf8", "utf8sig":
		return text, nil
	case "utf16", "utf16le", "utf16be":
		return unicode.UTF16(unicode.Endianness(!bigEndian), unicode.IgnoreBOM).NewEncoder().String(text)
	case "utf32", "utf32le", "utf32be":
		return utf32.UTF32(utf32.Endianness(!bigEndian), utf32.IgnoreBOM).NewEncoder().String(text)
	}
	var data []byte
	encode := byteEncoder(name)
	if encode == nil {
		return "", fmt.Errorf("there is no encoding %.40q: "+
			"use UTF-8, UTF-16, UTF-32, ASCII, or an 8-bit one such as latin-1 or cp1252", e.Name)
	}
	for _, char := range text {
		if encoded, ok := encode(char); ok {
			data = append(data, encoded)
			continue
		}
		standIn, err := standIn(char, e.Errors)
		if err != nil {
			return "", err
		}
		for _, char := range standIn {
			encoded, _ := encode(char)
			data = append(data, encoded)
		}
	}
	return string(data), nil
}

// byteEncoder returns nil if name is not an encoding with one byte for each character.
func byteEncoder(name string) func(rune) (byte, bool) {
	switch name {
	case "ascii", "usascii":
		return func(char rune) (byte, bool) { return byte(char), char < utf8.RuneSelf }
	case "latin1", "latin", "l1":
		name = "iso88591"
	case "latin2":
		name = "iso88592"
	case "latin9":
		name = "iso885915"
	}
	name = strings.Replace(name, "windows", "cp", 1)
	spelling := strings.NewReplacer("IBM Code Page", "cp", "Windows Code Page", "cp", "Windows", "cp", "-", "", " ", "")
	for _, known := range charmap.All {
		if table, ok := known.(*charmap.Charmap); ok && strings.EqualFold(spelling.Replace(table.String()), name) {
			return table.EncodeRune
		}
	}
	return nil
}

func standIn(char rune, handling string) (string, error) {
	switch handling {
	case "strict":
		return "", errors.New("the text has a character that the encoding lacks: " +
			"choose another encoding, or set encoding_errors")
	case "ignore":
		return "", nil
	case "replace":
		return "?", nil
	case "xmlcharrefreplace":
		return fmt.Sprintf("&#%d;", char), nil
	case "backslashreplace":
		if char > 0xFFFF {
			return fmt.Sprintf(`\U%08x`, char), nil
		} else if char > 0xFF {
			return fmt.Sprintf(`\u%04x`, char), nil
		}
		return fmt.Sprintf(`\x%02x`, char), nil
	default:
		return "", errors.New("encoding_errors must be strict, ignore, replace, xmlcharrefreplace or backslashreplace")
	}
}
