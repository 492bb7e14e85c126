package proc

import (
	"bytes"
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/sys/windows"
)

const (
	// oemCodePage is CP_OEMCP, the code page that each command's console starts in.
	oemCodePage = 1
	// refuseInvalid is MB_ERR_INVALID_CHARS.
	refuseInvalid = 8
)

// Decode returns a command's output as text, where the system says how: UTF-8
// stays, and UTF-16 with a byte order mark or text in the console's code page
// is converted. Anything else, such as data with NUL bytes, stays as it is.
func Decode(output []byte) string { return decodeFrom(oemCodePage, output) }

func decodeFrom(codePage uint32, output []byte) string {
	if units, found := bytes.CutPrefix(output, []byte{0xff, 0xfe}); found && len(units)%2 == 0 {
		text := make([]uint16, len(units)/2)
		for i := range text {
			text[i] = binary.LittleEndian.Uint16(units[2*i:])
		}
		return string(utf16.Decode(text))
	}
	if utf8.Valid(output) || bytes.IndexByte(output, 0) >= 0 {
		return string(output)
	}
	text := make([]uint16, len(output))
	count, err := windows.MultiByteToWideChar(codePage, refuseInvalid, &output[0], int32(len(output)), &text[0], int32(len(text)))
	if err != nil {
		return string(output)
	}
	return string(utf16.Decode(text[:count]))
}
