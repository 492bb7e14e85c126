package secret

import (
	"net/url"
	"strings"
)

// userinfo finds what stands before the host of a URL. People leave the @ and the slash of a password unescaped,
// so it takes those too, unless the slash follows what could be a port.
var userinfo = lazily(`((?i:https?))?://([^\s/]*|[^\s/:@\[]*:\d*[^\s\d/][^\s@]*)@`)

// login is the part of a URL between :// and the @ before its host.
type login struct {
	text string
	web  bool
}

// split divides a login into the part that may be shown and the part that is secret.
func (l login) split() (shown, secret string) {
	name, password, _ := strings.Cut(l.text, ":")
	switch {
	// On the web, a name without a password is a token. With an @ in the name, it is unclear where the host starts.
	case l.web && (password == "" || password == "x-oauth-basic" || strings.Contains(name, "@")):
		return "", l.text
	case password == "":
		return l.text, ""
	default:
		return name + ":", password
	}
}

// rewriteLogins replaces the login of each URL in a text, and its @.
func rewriteLogins(text string, rewrite func(login) string) string {
	if !strings.Contains(text, "://") || !strings.Contains(text, "@") {
		return text
	}
	var out strings.Builder
	done := 0
	for _, match := range userinfo().FindAllStringSubmatchIndex(text, -1) {
		out.WriteString(text[done:match[4]])
		out.WriteString(rewrite(login{text: text[match[4]:match[5]], web: match[2] >= 0}))
		done = match[1]
	}
	return out.String() + text[done:]
}

// InURLs returns the passwords and tokens of the URLs in a text, as they are written and decoded.
func InURLs(text string) (found []string) {
	rewriteLogins(text, func(l login) string {
		shown, secret := l.split()
		parts := []string{secret}
		if end := strings.IndexAny(secret, ":@"); shown == "" && end >= 0 {
			_, password, _ := strings.Cut(secret, ":")
			parts = append(parts, secret[:end], password)
		}
		for _, part := range parts {
			if part != "" {
				found = append(found, part)
			}
			if decoded, err := url.PathUnescape(part); err == nil && decoded != part {
				found = append(found, decoded)
			}
		}
		return ""
	})
	return found
}

// HideInURLs puts Hidden in the place of the password or token of each URL in a text.
func HideInURLs(text string) string {
	return rewriteLogins(text, func(l login) string {
		if shown, secret := l.split(); secret != "" {
			return shown + Hidden + "@"
		}
		return l.text + "@"
	})
}

// RedactURLs is HideInURLs for a state's report, which also leaves out the user whose password it is.
func RedactURLs(text string) string {
	return rewriteLogins(text, func(l login) string {
		if _, secret := l.split(); secret != "" {
			return "<redacted>@"
		}
		return l.text + "@"
	})
}

// ReplaceLogins replaces all that stands between :// and the host of each URL in a text, secret or not.
func ReplaceLogins(text, with string) string {
	return rewriteLogins(text, func(login) string { return with })
}
