package sshkeys

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"brine/internal/platform/textfile"
)

// ParseAuthorized reads a line of authorized_keys, or a bare key in base64.
// kind and comment are used if the text does not have its own.
func ParseAuthorized(text, kind, comment string) (Key, error) {
	text = strings.TrimSpace(text)
	key, whole := parseKey(text)
	if !whole {
		key = Key{}
		key.Blob, key.Comment = cutWord(text)
		key.Kind = key.detectKind(kind)
	}
	key.Comment = strings.Join(strings.Fields(cmp.Or(key.Comment, comment)), " ")
	switch {
	case strings.ContainsAny(text, "\r\n"):
		return Key{}, errors.New("name must be one key on one line: use names or source for several")
	case key.bytes() == nil:
		return Key{}, errors.New("name is not a public key: give the line of its .pub file")
	case !isKind(key.Kind):
		return Key{}, fmt.Errorf("enc must be a type of key, such as ssh-ed25519, not %.40q", key.Kind)
	}
	return key, nil
}

// ParseList reads a file of public keys. Every line must be a key, a comment or empty.
func ParseList(data []byte) (keys []Key, err error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("source: %w", err)
	}
	for i, line := range strings.Split(text, "\n") {
		if parsed, ok := parseKey(line); ok {
			keys = append(keys, parsed)
		} else if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			return nil, fmt.Errorf("line %d of source is not a public key: mend it, or start it with #", i+1)
		}
	}
	return keys, nil
}

// WithOptions gives options to the keys that have none of their own, and drops repeated lines. It modifies keys.
func WithOptions(keys []Key, options string) ([]Key, error) {
	for i := range keys {
		if keys[i].Prefix = cmp.Or(keys[i].Prefix, options); !keys[i].isValid() {
			return nil, errors.New("the key's options must fit on its line, " +
				`with spaces only between double quotes, as in command="a b"`)
		}
	}
	return slices.Compact(keys), nil
}

// Authorize makes the file have exactly these lines for each of the keys.
// It reports whether it added a key, and whether it rewrote the lines of one that was there.
func (f *File) Authorize(keys []Key) (added, updated bool) {
	wanted := map[string][]Key{}
	for _, k := range keys {
		wanted[k.Blob] = append(wanted[k.Blob], k)
	}
	present := map[string][]Key{}
	for _, line := range f.lines {
		if k, ok := parseKey(line); ok {
			present[k.Blob] = append(present[k.Blob], k)
		}
	}
	for _, k := range keys {
		if old := present[k.Blob]; !slices.Equal(slices.Compact(old), wanted[k.Blob]) {
			f.put(wanted[k.Blob], len(old) > 0)
			present[k.Blob] = wanted[k.Blob]
			added, updated = added || len(old) == 0, updated || len(old) > 0
		}
	}
	return added, updated
}

// Revoke removes every line that has one of the keys, and reports whether there was any.
func (f *File) Revoke(keys []Key) bool {
	before := len(f.lines)
	f.lines = slices.DeleteFunc(f.lines, func(line string) bool { return hasKey(line, keys) })
	return len(f.lines) < before
}

// put adds the lines of one key at the end or, when replacing, at the place of the key's first old line.
func (f *File) put(keys []Key, replacing bool) {
	at := len(f.lines)
	if replacing {
		same := func(line string) bool { return hasKey(line, keys[:1]) }
		at = slices.IndexFunc(f.lines, same)
		f.lines = slices.DeleteFunc(f.lines, same)
	}
	for i, k := range keys {
		f.lines = slices.Insert(f.lines, at+i, k.String())
	}
}

func hasKey(line string, keys []Key) bool {
	parsed, ok := parseKey(line)
	return ok && slices.ContainsFunc(keys, func(k Key) bool { return k.Blob == parsed.Blob })
}
