package keyring

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp/armor"
)

const (
	blockType  = "PGP PUBLIC KEY BLOCK"
	armorBegin = "-----BEGIN " + blockType + "-----"
	armorEnd   = "-----END " + blockType + "-----"
	armorWidth = 64
)

// dearmor joins the content of every block, and ignores the text around them.
func dearmor(text string) ([]byte, error) {
	var data bytes.Buffer
	for _, block := range strings.Split(text, armorBegin)[1:] {
		block, _, ended := strings.Cut(block, armorEnd)
		decoded, err := armor.Decode(tidy(block))
		if err == nil {
			_, err = data.ReadFrom(decoded.Body)
		}
		if err != nil || !ended {
			return nil, errNoKey
		}
	}
	return data.Bytes(), nil
}

// tidy lays a block out again without its headers. The library refuses lines of over 96 characters, and a block that
// has lost its blank line, as one may in a template.
func tidy(block string) io.Reader {
	tidied := bytes.NewBufferString(armorBegin + "\n\n")
	for line := range strings.Lines(block) {
		if !strings.Contains(line, ":") {
			for chunk := range slices.Chunk([]byte(strings.TrimSpace(line)), armorWidth) {
				tidied.WriteString(string(chunk) + "\n")
			}
		}
	}
	return tidied
}

// Armor returns a keyring as text, with the checksum that older versions of gpg need.
func Armor(keys []Key) string {
	var text strings.Builder
	// The only errors are those of the writer, and a Builder has none.
	encoder, _ := armor.Encode(&text, blockType, nil)
	_, _ = encoder.Write(Join(keys))
	_ = encoder.Close()
	return text.String() + "\n"
}
