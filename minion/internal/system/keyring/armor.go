package keyring

import (
	"encoding/base64"
	"slices"
	"strings"
)

const (
	armorBegin = "-----BEGIN PGP PUBLIC KEY BLOCK-----"
	armorEnd   = "-----END PGP PUBLIC KEY BLOCK-----"
	// armorWidth is the bytes of a line.
	armorWidth = 48
)

// dearmor joins every block, and passes over the text around them.
func dearmor(text string) ([]byte, error) {
	var data []byte
	for _, block := range strings.Split(text, armorBegin)[1:] {
		block, _, ended := strings.Cut(block, armorEnd)
		var encoded strings.Builder
		for line := range strings.Lines(block) {
			// The others are headers and the checksum, which the standard says to ignore.
			if line = strings.TrimSpace(line); !strings.Contains(line, ":") && (len(line) != len("=0000") || line[0] != '=') {
				encoded.WriteString(line)
			}
		}
		decoded, err := base64.StdEncoding.DecodeString(encoded.String())
		if err != nil || !ended {
			return nil, errNoKey
		}
		data = append(data, decoded...)
	}
	return data, nil
}

// Armor returns a keyring as text.
func Armor(keys []Key) string {
	data := Join(keys)
	lines := []string{armorBegin, ""}
	for chunk := range slices.Chunk(data, armorWidth) {
		lines = append(lines, base64.StdEncoding.EncodeToString(chunk))
	}
	// Older versions of gpg need the checksum.
	return strings.Join(append(lines, "="+base64.StdEncoding.EncodeToString(crc24(data)), armorEnd, ""), "\n")
}

func crc24(data []byte) []byte {
	crc := uint32(0xb704ce)
	for _, octet := range data {
		crc ^= uint32(octet) << 16
		for range 8 {
			if crc <<= 1; crc&0x1000000 != 0 {
				crc ^= 0x1864cfb
			}
		}
	}
	return []byte{byte(crc >> 16), byte(crc >> 8), byte(crc)}
}
