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
	isPostgres := (scheme == "postgres" || scheme == "postgresql") && strings.Contains(text, "://")
	switch {
	case value.IsScalar(node.Value) && text == "bbolt":
		return "", nil
	case !value.IsScalar(node.Value) || !isPostgres:
		return "", errors.New("must be bbolt, or a URL such as postgres://USER@HOST/DATABASE")
	}
	// If a password had an unescaped @, /, ? or #, a part of it would be read as the host or the database,
	// and so appear in messages.
	end := strings.IndexAny(rest+"/", "/?#")
	_, err := url.Parse(scheme + "://" + rest[:strings.LastIndex(rest[:end], "@")+1] + "host" + rest[end:])
	if err != nil || strings.Contains(rest[end:], "@") ||
		strings.Count(rest, "@") > 1 || strings.ContainsAny(rest, " \n#") {
		return "", errors.New("is not a valid URL: in a name or a password, " +
			"write @ / ? # % and a space as %40 %2F %3F %23 %25 and %20")
	}
	return text, nil
}
