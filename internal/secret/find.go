package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"brine/internal/value"
)

var location = lazily(`^(/|salt://|[A-Za-z]:\\)[^\n]*$`)

// lazily compiles a pattern on first use, since most minions need none.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Find returns the secrets in data: each text and number under a key that names one, however deep.
// Private keys in PEM form and the passwords and tokens of URLs count under any key.
func (k Keys) Find(data value.Value) []string { return k.find(nil, data, false) }

func (k Keys) find(found []string, data value.Value, isSecret bool) []string {
	switch data := data.(type) {
	case *value.Map:
		for key, item := range data.All() {
			if name := value.Str(key); !namesLocation(name, item) {
				found = k.find(found, item, isSecret || k.Names(name))
			}
		}
	case *value.List:
		for _, item := range data.Items {
			found = k.find(found, item, isSecret)
		}
	case value.Text, value.Bytes, value.Int, value.Float:
		text := textOf(data)
		if isSecret || strings.Contains(text, "PRIVATE KEY-----") || strings.Contains(text, "PRIVATE KEY BLOCK-----") {
			found = append(found, text)
		}
		found = append(found, InURLs(text)...)
	}
	return found
}

// namesLocation reports whether an entry only says where a secret is kept, as password_file: /etc/app/password does.
func namesLocation(key string, item value.Value) bool {
	text, isText := item.(value.Text)
	if !isText || !strings.ContainsAny(string(text), `/\`) {
		return false
	}
	parts := words(key)
	return len(parts) > 1 && slices.Contains([]string{"file", "path", "dir"}, parts[len(parts)-1]) &&
		location().MatchString(string(text))
}

func textOf(scalar value.Value) string {
	if raw, isBytes := scalar.(value.Bytes); isBytes {
		return string(raw)
	}
	return value.Str(scalar)
}
