package file

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const byteOrderMark = "\uFEFF"

// encoded returns text in the encoding that the state asks for, by Python's name.
func (t *task) encoded(text string) (*content, error) {
	given := t.Text("encoding")
	if given == "" {
		return &content{text: text}, nil
	}
	name := strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(given))
	if name == "utf8sig" || name == "utf16" || name == "utf32" {
		text = byteOrderMark + text
	}
	bigEndian := strings.HasSuffix(name, "be")
	switch name {
	case "utf8", "utf8sig":
		return &content{text: text}, nil
	case "utf16", "utf16le", "utf16be":
		text, err := unicode.UTF16(unicode.Endianness(!bigEndian), unicode.IgnoreBOM).NewEncoder().String(text)
		return &content{text: text}, err
	case "utf32", "utf32le", "utf32be":
		text, err := utf32.UTF32(utf32.Endianness(!bigEndian), utf32.IgnoreBOM).NewEncoder().String(text)
		return &content{text: text}, err
	}
	var data []byte
	encode := byteEncoder(name)
	if encode == nil {
		return nil, fmt.Errorf("there is no encoding %.40q: use UTF-8, UTF-16, UTF-32, ASCII, or an 8-bit one such as latin-1 or cp1252", given)
	}
	for _, char := range text {
		if encoded, ok := encode(char); ok {
			data = append(data, encoded)
			continue
		}
		standIn, err := standIn(char, t.Text("encoding_errors"))
		if err != nil {
			return nil, err
		}
		for _, char := range standIn {
			encoded, _ := encode(char)
			data = append(data, encoded)
		}
	}
	return &content{text: string(data)}, nil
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
		return "", errors.New("the text has a character that the encoding lacks: choose another encoding, or set encoding_errors")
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
