package accounts

import (
	"strings"
	"testing"
)

// The hashes are libxcrypt's.
func TestAHashOfThePasswordIsKept(t *testing.T) {
	for password, hash := range map[string]string{
		"secret":       "$6$saltsalt$TVLlQcbpFVof5W3Yz4DTP6gRstiNuHwwTt6GLc1E5n0U0aDehy0S5knV8wiOQSpT0Y77vwPZN.Pq.H91p5hVO1",
		"pässword: $x": "$6$rounds=1000$0123456789abcdef$z/QfY6J5YcJ6dhgUIJU8Dw3ypUcIGSBslG40geHB4owk14BPnsb76YoLSgvgZ09ZYzmyFAlcr4ESyrXWDyr7Q/",
		strings.Repeat("long",
			50): "$6$x$ss/e24jpseK9fcCyxerIJ/7Yn8zd53RZGM44SCagX4mJnnWEiyQBFFyctQs2EnDQp.EASP1Ssg3RczxHmcqUQ.",
		strings.Repeat("x",
			64): "$6$./$7DG2Y8WM0Pudz8gEy8iS3O4TLt9GnavPnlzunPjPU1bmwEnxT16/BGxgP8hw3nMvsR8k6Q4vXqTxbWEbeTgU6.",
	} {
		if got, err := HashPassword(password, hash); got != hash || err != nil {
			t.Errorf("the hash of %q became %q, %v", password, got, err)
		}
		if other, _ := HashPassword(password+"!", hash); other == hash || !isHashOf(other, password+"!") {
			t.Errorf("another password than %q got %q", password, other)
		}
	}
}

func TestOtherHashesAreReplacedWithAFreshSalt(t *testing.T) {
	seen := map[string]bool{}
	for _, current := range []string{"", "!", "$y$j9T$a$b", "$6$", "$6$rounds=999999999$a$b", "$6$rounds=x$a$b"} {
		hash, err := HashPassword("secret", current)
		if err != nil || seen[hash] || !isHashOf(hash, "secret") {
			t.Errorf("over %q: got %q, %v", current, hash, err)
		}
		seen[hash] = true
	}
}
