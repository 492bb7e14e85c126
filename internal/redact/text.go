package redact

import (
	"regexp"
	"strings"
	"sync"

	"brine/internal/secret"
)

// secretForm is a form of text that gives a secret away, whatever its name.
type secretForm struct {
	// clue is in every text that matches, and spares the others the pattern.
	clue string
	// pattern has the groups before and after the secret.
	pattern *regexp.Regexp
}

var secretForms = sync.OnceValue(func() []secretForm {
	return []secretForm{
		{"PRIVATE KEY", regexp.MustCompile(
			`(?s)()-----BEGIN [A-Z0-9 ]*PRIVATE KEY.*?(?:-----END [A-Z0-9 ]*-----|$)()`)},
		{"AGE-SECRET-KEY-", regexp.MustCompile(`()AGE-SECRET-KEY-\w+()`)},
		{"curl", regexp.MustCompile(`(\s(?:-u|--user|--proxy-user)[ =]*["']?[^\s:]*:)[^\s"']+()`)},
		{"mysql", regexp.MustCompile(`(mysql[^|;&\n]*?\s-p)(?:'[^']*'|"[^"]*"|\S+)()`)},
		{"sshpass", regexp.MustCompile(`(sshpass\s+-p\s*)(?:'[^']*'|"[^"]*"|\S+)()`)},
	}
})

// scrub hides the secrets inside a text, such as a command or a URL, and leaves the rest readable.
func (r redactor) scrub(text string) string {
	if !strings.ContainsAny(text, ":=-") {
		return text
	}
	text = secret.HideInURLs(text)
	for _, each := range secretForms() {
		if strings.Contains(text, each.clue) {
			text = each.pattern.ReplaceAllString(text, "${1}"+secret.Hidden+"${2}")
		}
	}
	var shown strings.Builder
	for rest := text; rest != ""; {
		var before, name string
		before, rest = cutWhile(rest, func(char rune) bool { return !inName(char) })
		name, rest = cutWhile(rest, inName)
		shown.WriteString(before)
		shown.WriteString(name)
		// The end of a path, as /etc/passwd, is no key.
		if link := linkLength(name, rest); link > 0 && !strings.HasSuffix(before, "/") && r.keys.Names(name) {
			if size := valueLength(rest[link:], strings.HasSuffix(before, "?") || before == "&"); size > 0 {
				shown.WriteString(rest[:link] + secret.Hidden)
				rest = rest[link+size:]
			}
		}
	}
	return shown.String()
}

// linkLength measures what joins a name to its value in name=x, "name": x and --name x. It is 0 if nothing does.
func linkLength(name, rest string) int {
	after := strings.TrimLeft(strings.TrimLeft(rest, `"'\`), " \t")
	switch {
	case strings.HasPrefix(after, "=") && !strings.HasPrefix(rest, " "):
		return len(rest) - len(after) + 1
	case strings.HasPrefix(after, "="), strings.HasPrefix(after, ":") && !strings.HasPrefix(after, "://"):
		return len(rest) - len(strings.TrimLeft(after[1:], " \t"))
	case strings.HasPrefix(name, "-") && strings.HasPrefix(rest, " ") && !strings.HasPrefix(after, "-"):
		return len(rest) - len(after)
	default:
		return 0
	}
}

// valueLength measures the value at the start of text: a quoted one, or a word.
func valueLength(text string, inQuery bool) int {
	if strings.HasPrefix(text, secret.Hidden) {
		return len(secret.Hidden)
	}
	for _, quote := range []string{`\"`, `"`, `'`} {
		if inside, quoted := strings.CutPrefix(text, quote); quoted {
			if end := strings.Index(inside, quote); end >= 0 {
				return end + 2*len(quote)
			}
			return len(text)
		}
	}
	ends := " \t\r\n"
	if inQuery {
		ends += "&"
	}
	inValue := func(char rune) bool { return !strings.ContainsRune(ends, char) }
	word, rest := cutWhile(text, inValue)
	switch strings.ToLower(word) {
	// In a header, the credentials follow their scheme.
	case "basic", "bearer", "token":
		rest = strings.TrimLeftFunc(strings.TrimLeft(rest, " "), inValue)
	}
	return len(text) - len(rest)
}
