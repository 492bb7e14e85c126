package ssh

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
)

// hashedStart begins a hashed name, |1|SALT|HMAC.
const hashedStart = "|1|"

func hashedName(host string, salt []byte) string {
	mac := hmac.New(sha1.New, salt)
	mac.Write([]byte(host))
	return hashedStart + base64.StdEncoding.EncodeToString(salt) + "|" + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

func newHashedName(host string) string {
	salt := make([]byte, sha1.Size)
	rand.Read(salt)
	return hashedName(host, salt)
}

// names reports whether one name of a line is the host's own. A wildcard is not.
func names(name, host string) bool {
	rest, hashed := strings.CutPrefix(name, hashedStart)
	if !hashed {
		return strings.EqualFold(name, host)
	}
	encoded, _, _ := strings.Cut(rest, "|")
	salt, err := base64.StdEncoding.DecodeString(encoded)
	return err == nil && name == hashedName(host, salt)
}

// otherHosts returns the names on a line but the host's, and whether that was among them.
func (k key) otherHosts(host string) (others []string, named bool) {
	all := strings.Split(k.prefix, ",")
	others = slices.DeleteFunc(slices.Clone(all), func(name string) bool { return names(name, host) })
	return others, len(others) < len(all)
}

func (f *keyFile) keysOf(host string) (keys []key) {
	for _, line := range f.lines {
		parsed, ok := parseKey(line)
		if _, named := parsed.otherHosts(host); ok && named {
			keys = append(keys, parsed)
		}
	}
	return keys
}

// forget takes a host off the lines with a stale key. Other hosts on such a line keep it.
func (f *keyFile) forget(host string, stale func(key) bool) {
	var kept []string
	for _, line := range f.lines {
		parsed, ok := parseKey(line)
		switch others, named := parsed.otherHosts(host); {
		case !ok || !named || !stale(parsed):
			kept = append(kept, line)
		case len(others) > 0:
			parsed.prefix = strings.Join(others, ",")
			kept = append(kept, parsed.String())
		}
	}
	f.lines = kept
}

func withColons(digest string) string { return strings.ReplaceAll(digest, " ", ":") }

func (k key) fingerprint() string { return withColons(fmt.Sprintf("% x", sha256.Sum256(k.bytes()))) }

func (k key) hasFingerprint(wanted string) bool {
	data := k.bytes()
	if digest := sha256.Sum256(data); strings.TrimRight(strings.TrimPrefix(wanted, "SHA256:"), "=") == base64.RawStdEncoding.EncodeToString(digest[:]) {
		return true
	}
	return slices.Contains([]string{
		k.fingerprint(), withColons(fmt.Sprintf("% x", md5.Sum(data))),
		withColons(fmt.Sprintf("% x", sha1.Sum(data))), withColons(fmt.Sprintf("% x", sha512.Sum512(data))),
	}, strings.TrimPrefix(strings.ToLower(wanted), "md5:"))
}
