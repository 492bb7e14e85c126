package accounts

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/go-crypt/crypt/algorithm/shacrypt"
)

const (
	// maxPasswordLength is the limit of libxcrypt, which checks the password at a login.
	maxPasswordLength = 511
	// defaultRounds is the number that crypt(5) assumes, and so a hash need not state.
	defaultRounds = 5000
	// maxRounds keeps the check of a hash to seconds.
	maxRounds = 5_000_000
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
	hasher, err := shacrypt.New(shacrypt.WithSHA512(), shacrypt.WithIterations(defaultRounds))
	if err != nil {
		return "", err
	}
	digest, err := hasher.Hash(password)
	if err != nil {
		return "", err
	}
	return digest.Encode(), nil
}

// isHashOf reads $6$[rounds=N$]SALT$DIGEST. It checks the rounds itself, since the library sets no limit on them.
func isHashOf(hash, password string) bool {
	if setting, found := strings.CutPrefix(hash, "$6$rounds="); found {
		setting, _, _ = strings.Cut(setting, "$")
		if rounds, _ := strconv.Atoi(setting); rounds < 1 || rounds > maxRounds {
			return false
		}
	} else if !strings.HasPrefix(hash, "$6$") || strings.Count(hash, "$") != 3 {
		return false
	}
	digest, err := shacrypt.Decode(hash)
	return err == nil && len(digest.Salt()) <= shacrypt.SaltLengthMax && digest.Match(password)
}
