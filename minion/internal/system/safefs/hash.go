package safefs

import (
	"context"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"strings"
)

// HashNames lists the hashes that Hash knows, for help and messages.
const HashNames = "md5, sha1, sha224, sha256, sha384, sha512, sha3_256 or sha3_512"

func newHash(form string) (hash.Hash, error) {
	switch strings.ToLower(form) {
	case "md5":
		return md5.New(), nil
	case "sha1":
		return sha1.New(), nil
	case "sha224":
		return sha256.New224(), nil
	case "sha256":
		return sha256.New(), nil
	case "sha384":
		return sha512.New384(), nil
	case "sha512":
		return sha512.New(), nil
	case "sha3_256":
		return sha3.New256(), nil
	case "sha3_512":
		return sha3.New512(), nil
	default:
		return nil, fmt.Errorf("%.40q is not a known hash: use %s", form, HashNames)
	}
}

// Hash returns the digest of a file of any size, in hexadecimal.
func Hash(ctx context.Context, path, form string) (string, error) {
	digest, err := newHash(form)
	if err != nil {
		return "", err
	}
	from, err := openRegular(ctx, path, os.O_RDONLY)
	if err != nil {
		return "", err
	}
	defer from.Close()
	// A state run hashes hundreds of small files, for which io.Copy's buffer would be most of the work.
	if _, err := io.CopyBuffer(digest, from, make([]byte, min(from.info.Size()+512, 32<<10))); err != nil {
		return "", err
	}
	return hex.EncodeToString(digest.Sum(nil)), nil
}

// Checksum is a digest, in lower-case hexadecimal, with the name of its hash.
type Checksum struct {
	Form, Digest string
}

// ParseChecksum reads FORM=DIGEST, FORM:DIGEST, or a digest whose length tells its form.
func ParseChecksum(text string) (Checksum, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	sum := Checksum{Digest: text}
	if at := strings.IndexAny(text, ":="); at >= 0 {
		sum = Checksum{text[:at], text[at+1:]}
	} else if sum.Form = map[int]string{32: "md5", 40: "sha1", 56: "sha224", 64: "sha256", 96: "sha384", 128: "sha512"}[len(text)]; sum.Form == "" {
		return Checksum{}, errors.New("the digest has the length of no known hash: check it, or write it as sha256=DIGEST")
	}
	digest, err := newHash(sum.Form)
	if err != nil {
		return Checksum{}, err
	}
	if raw, err := hex.DecodeString(sum.Digest); err != nil || len(raw) != digest.Size() {
		return Checksum{}, fmt.Errorf("a digest of %s has %d hexadecimal digits: check it", sum.Form, 2*digest.Size())
	}
	return sum, nil
}

// Matches reports whether a file has the checksum.
func (c Checksum) Matches(ctx context.Context, path string) (bool, error) {
	digest, err := Hash(ctx, path, c.Form)
	return err == nil && digest == c.Digest, err
}
