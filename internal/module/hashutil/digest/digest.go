// Package digest does the hashing and decoding that the hashutil functions share with Jinja's filters.
package digest

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"strings"
	"unicode"

	"brine/internal/value"
)

// Hex returns the md5, sha1, sha256 or sha512 hash of a text, in hex.
func Hex(algorithm, text string) (value.Value, error) {
	start := map[string]func() hash.Hash{
		"md5": md5.New, "sha1": sha1.New, "sha256": sha256.New, "sha512": sha512.New,
	}[algorithm]
	if start == nil {
		return nil, fmt.Errorf("%.40q is not a hash; use md5, sha1, sha256 or sha512", algorithm)
	}
	state := start()
	state.Write([]byte(text))
	return value.Text(hex.EncodeToString(state.Sum(nil))), nil
}

// DecodeBase64 ignores white space, and requires padding.
func DecodeBase64(text string) (value.Value, error) {
	data, err := base64.StdEncoding.DecodeString(strings.Join(strings.FieldsFunc(text, unicode.IsSpace), ""))
	if err != nil {
		return nil, errors.New("the text is not base64 with padding")
	}
	return value.TextOrBytes(string(data)), nil
}

func sum(message, key string) []byte {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(message))
	return mac.Sum(nil)
}

// HMAC returns the HMAC-SHA256 of a message, in hex.
func HMAC(message, key string) value.Text { return value.Text(hex.EncodeToString(sum(message, key))) }

// HasHMAC reports whether challenge is the HMAC-SHA256 of a message, in base64.
func HasHMAC(message, key, challenge string) value.Bool {
	return value.Bool(hmac.Equal(base64.StdEncoding.AppendEncode(nil, sum(message, key)), []byte(challenge)))
}
