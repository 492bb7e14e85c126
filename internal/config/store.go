package config

import (
	"errors"
	"net/url"
	"strings"

	"brine/internal/language/yamlvalue"
	"brine/internal/value"
)

// storeURL returns "" for bbolt. No error quotes the value, which may have a password.
func storeURL(node *yamlvalue.Node) (string, error) {
	text := strings.TrimSpace(node.Text)
	scheme, rest, _ := strings.Cut(text, "://")
	switch {
	case value.IsScalar(node.Value) && text == "bbolt":
		return "", nil
	case !value.IsScalar(node.Value) || scheme != "postgres" && scheme != "postgresql" || !strings.Contains(text, "://"):
		return "", errors.New("must be bbolt, or a URL such as postgres://USER@HOST/DATABASE")
	}
	// A password with such a character would be taken for a host or a database, which messages name.
	end := strings.IndexAny(rest+"/", "/?#")
	if _, err := url.Parse(scheme + "://" + rest[:strings.LastIndex(rest[:end], "@")+1] + "host" + rest[end:]); err != nil ||
		strings.Contains(rest[end:], "@") || strings.Count(rest, "@") > 1 || strings.ContainsAny(rest, " \n#") {
		return "", errors.New("is not a valid URL: in a name or a password, write @ / ? # % and a space as %40 %2F %3F %23 %25 and %20")
	}
	return text, nil
}
