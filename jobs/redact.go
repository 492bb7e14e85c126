package jobs

import (
	"slices"
	"strings"
	"unicode"
)

const hidden = "<hidden>"

// Redacted returns the words as listings and events may show them: without the
// values of the keywords that carry secrets, or the maps and lists that have such a key.
func (c Call) Redacted() []string {
	shown := make([]string, len(c.Words))
	for i, word := range c.Words {
		name, text, isKeyword := strings.Cut(word, "=")
		switch {
		case nestsSecret(word):
			shown[i] = hidden
		case isKeyword && (isSecretKeyword(name) || c.holdsArguments(name) || nestsSecret(text)):
			shown[i] = name + "=" + hidden
		// These alone take a secret by position.
		case i > 0 && strings.HasPrefix(c.Function, "hashutil.hmac_"):
			shown[i] = hidden
		default:
			shown[i] = word
		}
	}
	return shown
}

// holdsArguments reports whether a keyword has the arguments of a function that is to be scheduled.
func (c Call) holdsArguments(name string) bool {
	return name == "job_args" || name == "job_kwargs" ||
		(name == "args" || name == "kwargs") && (strings.HasPrefix(c.Function, "schedule.") || c.Function == "state.single")
}

func isSecretKeyword(name string) bool {
	switch name = strings.ToLower(strings.TrimSpace(name)); name {
	case "env", "stdin", "pillar":
		return true
	default:
		return slices.ContainsFunc([]string{"password", "passwd", "_pass", "secret", "token"}, func(end string) bool { return strings.HasSuffix(name, end) })
	}
}

// nestsSecret does not parse, so that a map with a typing error is hidden too.
func nestsSecret(text string) bool {
	if text = strings.TrimSpace(text); !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") {
		return false
	}
	inName := func(char rune) bool { return char == '_' || unicode.IsLetter(char) || unicode.IsDigit(char) }
	for {
		at := strings.IndexAny(text, ":=")
		if at < 0 {
			return false
		}
		key := strings.TrimRight(text[:at], `"'\ `)
		if isSecretKeyword(key[len(strings.TrimRightFunc(key, inName)):]) {
			return true
		}
		text = text[at+1:]
	}
}
