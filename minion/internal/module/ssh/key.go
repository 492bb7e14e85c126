package ssh

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"
)

// key is a line of authorized_keys or of known_hosts.
type key struct {
	// prefix is the options in the one, and the hosts in the other.
	prefix string
	kind   string
	// blob is in base64.
	blob    string
	comment string
}

// parseKey reads [PREFIX] KIND BLOB [COMMENT].
func parseKey(line string) (parsed key, ok bool) {
	parsed.kind, line = cutWord(line)
	if second, _ := cutWord(line); !isKind(parsed.kind) || isKind(second) {
		parsed.prefix = parsed.kind
		parsed.kind, line = cutWord(line)
	}
	parsed.blob, line = cutWord(line)
	parsed.comment = strings.Join(strings.Fields(line), " ")
	return parsed, !strings.HasPrefix(parsed.prefix, "#") && isKind(parsed.kind) && parsed.bytes() != nil
}

// cutWord ends a word at white space that is not between double quotes, as sshd does.
func cutWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	quoted := false
	for i := 0; i < len(text); i++ {
		switch {
		case strings.HasPrefix(text[i:], `\"`):
			i++
		case text[i] == '"':
			quoted = !quoted
		case !quoted && (text[i] == ' ' || text[i] == '\t'):
			return text[:i], text[i:]
		}
	}
	return text, ""
}

func isKind(word string) bool {
	return strings.Trim(word, "abcdefghijklmnopqrstuvwxyz0123456789@.-") == "" &&
		slices.ContainsFunc([]string{"ssh-", "ecdsa-", "sk-", "rsa-sha2-"}, func(start string) bool { return strings.HasPrefix(word, start) })
}

func (k key) bytes() []byte {
	data, err := base64.StdEncoding.DecodeString(k.blob)
	if err != nil || len(data) == 0 {
		return nil
	}
	return data
}

// ownKind returns the type that a key starts with, or else the full name of enc.
func (k key) ownKind(enc string) string {
	if data := k.bytes(); len(data) > 4 {
		if size := uint64(binary.BigEndian.Uint32(data)); size <= uint64(len(data)-4) && isKind(string(data[4:4+size])) {
			return string(data[4 : 4+size])
		}
	}
	return fullKind(enc)
}

func fullKind(enc string) string {
	return cmp.Or(map[string]string{
		"r": "ssh-rsa", "rsa": "ssh-rsa", "d": "ssh-dss", "dsa": "ssh-dss", "dss": "ssh-dss",
		"e": "ecdsa-sha2-nistp256", "ecdsa": "ecdsa-sha2-nistp256", "ed25519": "ssh-ed25519",
	}[enc], enc)
}

func (k key) String() string {
	return strings.TrimSpace(k.prefix + " " + k.kind + " " + k.blob + " " + k.comment)
}

// isSound reports whether a key is one line, which means the same when it is read back.
func (k key) isSound() bool {
	parsed, ok := parseKey(k.String())
	return ok && parsed == k && !strings.ContainsAny(k.String(), "\r\n\x00")
}
