package sshkeys

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
)

func withColons(digest string) string { return strings.ReplaceAll(digest, " ", ":") }

// Fingerprint returns the key's SHA-256 digest, in hex with colons.
func (k Key) Fingerprint() string { return withColons(fmt.Sprintf("% x", sha256.Sum256(k.bytes()))) }

// HasFingerprint takes OpenSSH's SHA256:BASE64, or an MD5, SHA-1, SHA-256 or SHA-512 digest in hex with colons.
func (k Key) HasFingerprint(wanted string) bool {
	data := k.bytes()
	digest := sha256.Sum256(data)
	encoded := strings.TrimRight(strings.TrimPrefix(wanted, "SHA256:"), "=")
	if encoded == base64.RawStdEncoding.EncodeToString(digest[:]) {
		return true
	}
	return slices.Contains([]string{
		k.Fingerprint(), withColons(fmt.Sprintf("% x", md5.Sum(data))),
		withColons(fmt.Sprintf("% x", sha1.Sum(data))), withColons(fmt.Sprintf("% x", sha512.Sum512(data))),
	}, strings.TrimPrefix(strings.ToLower(wanted), "md5:"))
}
