package jobs

import (
	"slices"
	"strings"
	"unicode"

	"brine/internal/secret"
	"brine/internal/value"
)

// Hidden stands in the place of what may not be shown.
const Hidden = secret.Hidden

// Redacted returns the words as listings, events and the audit log may show them: without the values of
// keywords that carry secrets, the maps and lists that have such a key, and the secrets that a text gives
// away by its form, such as the password of a URL. added are the terms of the setting secret_keys.
func (c Call) Redacted(added ...string) []string {
	rule := redactor{keys: added}
	shown := make([]string, len(c.Words))
	// These take a key, and then its value.
	setsSecret := slices.Contains([]string{"grains.setval", "grains.append", "grains.remove"}, c.Function) &&
		slices.ContainsFunc(c.Words, rule.keys.Names)
	for i, word := range c.Words {
		name, text, isKeyword := strings.Cut(word, "=")
		isKeyword = c.Form(i) == Keyword || isKeyword && isKeywordName(strings.TrimSpace(name))
		switch {
		case rule.nestsSecret(word):
			shown[i] = Hidden
		case isKeyword && (rule.hidesKeyword(name) || c.holdsArguments(name) || rule.nestsSecret(text)),
			isKeyword && setsSecret && name == "val":
			shown[i] = name + "=" + Hidden
		case i > 0 && (strings.HasPrefix(c.Function, "hashutil.hmac_") || setsSecret && !isKeyword):
			shown[i] = Hidden
		case c.Form(i) == Keyword:
			shown[i] = name + "=" + rule.scrubJSON(text)
		case c.Form(i) == Positional:
			shown[i] = rule.scrubJSON(word)
		default:
			shown[i] = rule.scrub(word)
		}
	}
	return shown
}

// RedactedTarget returns the target without the values that it gives for keys that name a secret.
func (j *Job) RedactedTarget(added ...string) string {
	rule := redactor{keys: added}
	switch j.TargetType {
	case "grain", "grain_pcre", "pillar", "pillar_pcre", "pillar_exact":
		return rule.scrubPath(j.Target)
	case "compound", "compound_pillar_exact":
		var shown strings.Builder
		for rest := j.Target; rest != ""; {
			var term string
			term, rest = cutWhile(rest, func(char rune) bool { return !unicode.IsSpace(char) })
			if kind, path, found := strings.Cut(term, "@"); found && strings.ContainsAny(kind, "GPIJ") {
				term = kind + "@" + rule.scrubPath(path)
			}
			shown.WriteString(term)
			term, rest = cutWhile(rest, unicode.IsSpace)
			shown.WriteString(term)
		}
		return shown.String()
	default:
		return j.Target
	}
}

// holdsArguments reports whether a keyword has the arguments of a function that is to be scheduled.
func (c Call) holdsArguments(name string) bool {
	return name == "job_args" || name == "job_kwargs" ||
		(name == "args" || name == "kwargs") && (strings.HasPrefix(c.Function, "schedule.") || c.Function == "state.single")
}

// redactor finds secrets in arguments.
type redactor struct{ keys secret.Keys }

func inName(char rune) bool {
	return char == '_' || char == '-' || unicode.IsLetter(char) || unicode.IsDigit(char)
}

func isKeywordName(text string) bool {
	return text != "" && text[0] != '-' &&
		!strings.ContainsFunc(text, func(char rune) bool { return !inName(char) && char != '.' })
}

// cutWhile splits text before the first character that does not fit.
func cutWhile(text string, fits func(rune) bool) (run, rest string) {
	rest = strings.TrimLeftFunc(text, fits)
	return text[:len(text)-len(rest)], rest
}

func (r redactor) hidesKeyword(name string) bool {
	switch name = strings.TrimSpace(name); strings.ToLower(name) {
	case "env", "stdin", "pillar":
		return true
	default:
		return r.keys.Names(name)
	}
}

// nestsSecret does not parse, so that a map with a typing error is hidden too.
func (r redactor) nestsSecret(text string) bool {
	if text = strings.TrimSpace(text); !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") {
		return false
	}
	for {
		at := strings.IndexAny(text, ":=")
		if at < 0 {
			return false
		}
		key := strings.TrimRight(text[:at], `"'\ `)
		if r.hidesKeyword(key[len(strings.TrimRightFunc(key, inName)):]) {
			return true
		}
		text = text[at+1:]
	}
}

// scrubJSON is scrub for each text in a JSON value, whose escapes could disguise a secret.
func (r redactor) scrubJSON(encoded string) string {
	decoded, err := value.ParseJSON([]byte(encoded))
	if err != nil {
		return r.scrub(encoded)
	}
	if shown := r.scrubValue(decoded); !value.Equal(shown, decoded) {
		return string(value.AppendJSON(nil, shown, -1))
	}
	return encoded
}

func (r redactor) scrubValue(given value.Value) value.Value {
	switch given := given.(type) {
	case value.Text:
		return value.Text(r.scrub(string(given)))
	case *value.List:
		shown := value.NewList()
		for _, item := range given.Items {
			shown.Items = append(shown.Items, r.scrubValue(item))
		}
		return shown
	case *value.Map:
		shown := value.NewMap()
		for key, item := range given.All() {
			shown.Put(r.scrubValue(key), r.scrubValue(item))
		}
		return shown
	default:
		return given
	}
}

// scrubPath hides what follows the first key of db:password:x that names a secret. Any delimiter will do.
func (r redactor) scrubPath(path string) string {
	for rest := path; rest != ""; {
		var key string
		if key, rest = cutWhile(rest, inName); len(rest) > 1 && r.keys.Names(key) {
			return path[:len(path)-len(rest)] + string([]rune(rest)[0]) + Hidden
		}
		_, rest = cutWhile(rest, func(char rune) bool { return !inName(char) })
	}
	return r.scrub(path)
}
