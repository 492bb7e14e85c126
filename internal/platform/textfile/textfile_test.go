package textfile

import (
	"encoding/binary"
	"errors"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"
)

func encode(text string, order binary.AppendByteOrder) []byte {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return data
}

func TestEveryWayOfSavingGivesTheSameText(t *testing.T) {
	for _, clean := range []string{"", "a", "id: web\nsite: Zürich 🚀\n\n", "# 一台服务器的配置文件，请勿手工修改其中任何内容\nid: a\n"} {
		for _, ending := range []string{"\n", "\r\n", "\r"} {
			for _, mark := range []string{"", "\uFEFF", "\uFEFF\uFEFF"} {
				saved := mark + strings.ReplaceAll(clean, "\n", ending)
				forms := [][]byte{[]byte(saved)}
				if mark != "" {
					forms = append(forms, encode(saved, binary.LittleEndian), encode(saved, binary.BigEndian))
				}
				for _, data := range forms {
					if got, err := Decode(data); err != nil || got != clean {
						t.Errorf("Decode(%q) = %q, %v; want %q", data, got, err, clean)
					}
				}
			}
		}
	}
}

func TestJoinedFilesLoseTheirMarks(t *testing.T) {
	if got, err := Decode([]byte("\uFEFFa: 1\r\n\uFEFFb: 2\r\n")); err != nil || got != "a: 1\nb: 2\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestUTF8MayHoldTheReplacementCharacter(t *testing.T) {
	if got, err := Decode([]byte("# Z\uFFFDrich\n")); err != nil || got != "# Z\uFFFDrich\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestUTF16WithoutAMarkIsNamedAsTheCause(t *testing.T) {
	for _, order := range []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian} {
		_, err := Decode(encode("site: Zürich\n", order))
		if err == nil || !strings.Contains(err.Error(), "UTF-16 without a byte order mark") {
			t.Errorf("%s: got %v", order, err)
		}
	}
}

func TestOtherDataIsRefusedWithItsLine(t *testing.T) {
	for _, test := range []struct {
		name, data string
		line       int
	}{
		{"Latin-1", "a: 1\r\nb: Z\xfcrich\r\n", 2},
		{"Latin-1 after a UTF-8 mark", "\uFEFFa: 1\nb: Z\xfcrich", 2},
		{"stray zero", "a: 1\nb: 22\n\x00", 3},
		{"zeros after a crash", "\x00\x00\x00\x00", 1},
		{"UTF-32", "\xff\xfe\x00\x00a\x00\x00\x00", 1},
		{"half a unit", "\xff\xfea\x00\n\x00b", 2},
		{"half a pair", "\xff\xfea\x00\x3d\xd8", 1},
		{"broken pair", "\xff\xfe\n\x00\x3d\xd8a\x00", 2},
	} {
		_, err := Decode([]byte(test.data))
		if fault, ok := errors.AsType[*Error](err); !ok || fault.Line != test.line || !strings.Contains(err.Error(), "save the file as UTF-8") {
			t.Errorf("%s: got %v, want an error on line %d with the fix", test.name, err, test.line)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("a: 1\r\n"))
	f.Add(encode("\uFEFFa: 🚀\r", binary.BigEndian))
	f.Fuzz(func(t *testing.T, data []byte) {
		text, err := Decode(data)
		if err != nil {
			return
		}
		if again, err := Decode([]byte(text)); err != nil || again != text || !utf8.ValidString(text) || strings.ContainsAny(text, "\r\x00") {
			t.Errorf("%q is not clean: a second pass gives %q, %v", text, again, err)
		}
	})
}
