package account

import (
	"bytes"
	"crypto/rand"
	"crypto/sha512"
	"crypto/subtle"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxPasswordLength is the limit of libxcrypt, which checks the password at a login.
	maxPasswordLength = 511
	saltLength        = 16
	defaultRounds     = 5000
	// maxRounds keeps the check of a hash to seconds.
	maxRounds     = 5_000_000
	cryptAlphabet = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
)

// CheckPassword refuses a plain password that no login could use. The error does not quote it.
func CheckPassword(password string) error {
	if len(password) > maxPasswordLength || strings.Contains(password, "\x00") {
		return fmt.Errorf("a password has at most %d bytes, and no zero byte", maxPasswordLength)
	}
	return nil
}

// HashPassword returns current if that is a SHA-512 crypt hash of the password, or else a new one.
func HashPassword(password, current string) (string, error) {
	if err := CheckPassword(password); err != nil {
		return "", err
	}
	if isHashOf(current, password) {
		return current, nil
	}
	salt := rand.Text()[:saltLength]
	return "$6$" + salt + "$" + sha512Crypt([]byte(password), []byte(salt), defaultRounds), nil
}

// isHashOf reads $6$[rounds=N$]SALT$DIGEST.
func isHashOf(hash, password string) bool {
	rest, found := strings.CutPrefix(hash, "$6$")
	rounds := defaultRounds
	if setting, counted := strings.CutPrefix(rest, "rounds="); counted {
		setting, rest, _ = strings.Cut(setting, "$")
		rounds, _ = strconv.Atoi(setting)
	}
	salt, digest, _ := strings.Cut(rest, "$")
	return found && rounds > 0 && rounds <= maxRounds && len(salt) <= saltLength &&
		subtle.ConstantTimeCompare([]byte(digest), []byte(sha512Crypt([]byte(password), []byte(salt), rounds))) == 1
}

// sha512Crypt is the method of crypt(5) with the prefix $6$, which every Linux and FreeBSD reads.
func sha512Crypt(password, salt []byte, rounds int) string {
	sum := func(parts ...[]byte) []byte {
		digest := sha512.Sum512(slices.Concat(parts...))
		return digest[:]
	}
	stretch := func(digest []byte, length int) []byte { return bytes.Repeat(digest, length/len(digest)+1)[:length] }

	alternate := sum(password, salt, password)
	first := [][]byte{password, salt, stretch(alternate, len(password))}
	for bits := len(password); bits > 0; bits >>= 1 {
		if bits&1 == 1 {
			first = append(first, alternate)
		} else {
			first = append(first, password)
		}
	}
	digest := sum(first...)
	passwordRun := stretch(sum(bytes.Repeat(password, len(password))), len(password))
	saltRun := stretch(sum(bytes.Repeat(salt, 16+int(digest[0]))), len(salt))
	for round := range rounds {
		parts := [4][]byte{digest, nil, nil, passwordRun}
		if round%2 == 1 {
			parts[0], parts[3] = passwordRun, digest
		}
		if round%3 != 0 {
			parts[1] = saltRun
		}
		if round%7 != 0 {
			parts[2] = passwordRun
		}
		digest = sum(parts[:]...)
	}
	return encodeCrypt(digest)
}

// encodeCrypt takes one byte from each third of the digest at a time, starting at each third in turn.
func encodeCrypt(digest []byte) string {
	const third = 21
	var text []byte
	for i := range third {
		group := 0
		for j := range 3 {
			group = group<<8 | int(digest[i+(i+j)%3*third])
		}
		for range 4 {
			text, group = append(text, cryptAlphabet[group&63]), group>>6
		}
	}
	last := digest[3*third]
	return string(append(text, cryptAlphabet[last&63], cryptAlphabet[last>>6]))
}
