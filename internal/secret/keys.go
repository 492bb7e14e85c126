// Package secret finds secrets and masks them.
//
// Keys is the one rule for which keys name a secret: in pillar, in the arguments of calls, and in settings.
//
//	secret.Keys(nil).Names("db_password")      // true, by the default list
//	secret.Keys{"license"}.Names("appLicense") // true, by what the setting secret_keys adds
//
// Keys.Find lists the secrets in some data. A Set has them in the forms that they are printed in, whatever
// made them secrets, and a Mask takes them out of texts, values and streams:
//
//	mask := secret.Mask{secret.NewSet(keys, keys.Find(pillar))}
//	result = mask.Value(result)
package secret

import (
	"slices"
	"strings"
	"unicode"
)

// Keys are the terms that name a secret besides the default ones. With none, it is the default rule.
type Keys []string

var defaultTerms = []string{
	"password", "passwd", "pass", "passphrase", "passcode", "pwd", "pw", "psk",
	"token", "secret", "credential", "creds", "authorization", "bearer", "keytab",
	"privatekey", "privkey", "apikey", "secretkey", "accesskey", "authkey", "accountkey", "appkey", "clientkey",
	"encryptkey", "encryptionkey", "licensekey", "masterkey", "sharedkey", "signingkey", "sslkey", "tlskey",
}

// ordinaryWords happen to end in a term, but do not name a secret.
var ordinaryWords = []string{"bypass", "compass", "encompass", "overpass", "surpass", "trespass"}

// Names reports whether a key names a secret: whether a term, or its plural, ends where one of the key's words ends.
// Case and separators are ignored, so api_key matches apiKey, X-Api-Key and MYAPIKEYS_2. A term that ends inside a
// word does not count, so pass does not match passenger.
func (k Keys) Names(key string) bool {
	var sofar string
	for _, word := range words(key) {
		sofar += word
		if slices.Contains(ordinaryWords, word) {
			continue
		}
		ends := func(term string) bool {
			return term != "" && (strings.HasSuffix(sofar, term) || strings.HasSuffix(sofar, term+"s"))
		}
		// A short term would be found across words by chance, as pw is in top_w.
		inWord := func(term string) bool { return ends(term) && (len(term) > 5 || len(word) >= len(term)) }
		added := func(term string) bool { return ends(strings.Join(words(term), "")) }
		if slices.ContainsFunc(defaultTerms, inWord) || slices.ContainsFunc(k, added) {
			return true
		}
		// Only the end matters, and a long key must not take quadratic time.
		sofar = sofar[max(0, len(sofar)-MaxTermBytes-1):]
	}
	return false
}

// MaxTermBytes is the length of the longest term that Names is sure to find.
const MaxTermBytes = 128

// words returns the runs of letters and those of digits, in lower case. A capital after a small letter starts one.
func words(key string) []string {
	var found []string
	var before rune
	start := -1
	for at, char := range key + " " {
		inWord := unicode.IsLetter(char) || unicode.IsDigit(char)
		parts := !inWord || unicode.IsDigit(char) != unicode.IsDigit(before) ||
			unicode.IsUpper(char) && unicode.IsLower(before)
		if parts && start >= 0 {
			found, start = append(found, strings.ToLower(key[start:at])), -1
		}
		if inWord && start < 0 {
			start = at
		}
		before = char
	}
	return found
}
