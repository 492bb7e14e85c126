package proc

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/sys/windows"
	"golang.org/x/text/encoding/unicode"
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
	if bytes.HasPrefix(output, []byte{0xff, 0xfe}) && len(output)%2 == 0 {
		if text, err := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Bytes(output); err == nil {
			return string(text)
		}
	}
	if utf8.Valid(output) || bytes.IndexByte(output, 0) >= 0 {
		return string(output)
	}
	text := make([]uint16, len(output))
	count, err := windows.MultiByteToWideChar(codePage, refuseInvalid, &output[0], int32(len(output)), &text[0], int32(len(text)))
	if err != nil {
		return string(output)
	}
	return windows.UTF16ToString(text[:count])
}
