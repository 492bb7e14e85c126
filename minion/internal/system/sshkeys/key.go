// Package sshkeys reads and edits OpenSSH's authorized_keys and known_hosts files.
//
// Open reads a file. Authorize and Revoke edit it in memory as authorized_keys, and AddHost and RemoveHost as
// known_hosts. Save then writes it. Lines that no edit touches, including those that cannot be parsed, are kept.
// The files are usually in a folder that another user controls, so Open and Save do not follow that user's links.
package sshkeys

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"
)

// Key is a line of authorized_keys or of known_hosts.
type Key struct {
	// Prefix is the options in authorized_keys, and the hosts in known_hosts.
	Prefix string
	// Kind is the type of key, such as ssh-ed25519.
	Kind string
	// Blob is the public key in base64.
	Blob    string
	Comment string
}

// parseKey reads [PREFIX] KIND BLOB [COMMENT].
func parseKey(line string) (parsed Key, ok bool) {
	parsed.Kind, line = cutWord(line)
	if second, _ := cutWord(line); !isKind(parsed.Kind) || isKind(second) {
		parsed.Prefix = parsed.Kind
		parsed.Kind, line = cutWord(line)
	}
	parsed.Blob, line = cutWord(line)
	parsed.Comment = strings.Join(strings.Fields(line), " ")
	return parsed, !strings.HasPrefix(parsed.Prefix, "#") && isKind(parsed.Kind) && parsed.bytes() != nil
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
		slices.ContainsFunc([]string{"ssh-", "ecdsa-", "sk-", "rsa-sha2-"}, func(start string) bool {
			return strings.HasPrefix(word, start)
		})
}

func (k Key) bytes() []byte {
	data, err := base64.StdEncoding.DecodeString(k.Blob)
	if err != nil || len(data) == 0 {
		return nil
	}
	return data
}

// detectKind returns the type that is encoded in the key itself, or else the full name of fallback.
func (k Key) detectKind(fallback string) string {
	if data := k.bytes(); len(data) > 4 {
		size := uint64(binary.BigEndian.Uint32(data))
		if size <= uint64(len(data)-4) && isKind(string(data[4:4+size])) {
			return string(data[4 : 4+size])
		}
	}
	return fullKind(fallback)
}

// fullKind expands a short name of a type, such as rsa.
func fullKind(kind string) string {
	return cmp.Or(map[string]string{
		"r": "ssh-rsa", "rsa": "ssh-rsa", "d": "ssh-dss", "dsa": "ssh-dss", "dss": "ssh-dss",
		"e": "ecdsa-sha2-nistp256", "ecdsa": "ecdsa-sha2-nistp256", "ed25519": "ssh-ed25519",
	}[kind], kind)
}

// String returns the key's line.
func (k Key) String() string {
	return strings.TrimSpace(k.Prefix + " " + k.Kind + " " + k.Blob + " " + k.Comment)
}

// isValid reports whether the key fits on one line, and that line parses back to the same key.
func (k Key) isValid() bool {
	parsed, ok := parseKey(k.String())
	return ok && parsed == k && !strings.ContainsAny(k.String(), "\r\n\x00")
}
