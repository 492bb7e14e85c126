// Package redact hides the secrets in a job's arguments and target, for listings, events and the audit log.
//
//	redact.Words(spec, job.Call, settings.SecretKeys)
//
// Two things make an argument secret. The function's declaration may give it the flag secret. And general rules hold
// for every function: they hide a keyword whose name says that it is a secret, a map or list with such a key, and what
// a text gives away by its form, such as the password in a URL. The words are not bound, so that a call with a
// typing error is hidden too.
package redact

import (
	"slices"
	"strings"
	"unicode"

	"brine/internal/function"
	"brine/internal/secret"
	"brine/internal/value"
	"brine/jobs"
)

// Words returns a call's words with their secrets hidden. With a nil spec, only the general rules apply.
func Words(spec *function.Spec, call jobs.Call, keys secret.Keys) []string {
	if spec == nil {
		spec = &function.Spec{Keywords: &function.Param{}}
	}
	rule, firstSecret := redactor{keys}, firstSecretPosition(spec)
	// A function that edits a grain takes its key, and then its value.
	setsSecret := spec.Is(function.ShowsGrains) && spec.Param("val") != nil &&
		slices.ContainsFunc(call.Words, keys.Names)
	shown := make([]string, len(call.Words))
	for i, word := range call.Words {
		name, text, isKeyword := strings.Cut(word, "=")
		isKeyword = call.Form(i) == jobs.Keyword || isKeyword && isKeywordName(strings.TrimSpace(name))
		isOption := isKeyword && call.Form(i) != jobs.Positional &&
			slices.ContainsFunc(spec.Options, func(option function.Param) bool { return option.Name == name })
		switch {
		case rule.nestsSecret(word):
			shown[i] = secret.Hidden
		case isKeyword && (rule.hidesKeyword(name) || isSecretKeyword(spec, name) || rule.nestsSecret(text)),
			isKeyword && setsSecret && name == "val":
			shown[i] = name + "=" + secret.Hidden
		case i >= firstSecret && !isOption, i > 0 && setsSecret && !isKeyword:
			shown[i] = secret.Hidden
		case call.Form(i) == jobs.Keyword:
			shown[i] = name + "=" + rule.scrubJSON(text)
		case call.Form(i) == jobs.Positional:
			shown[i] = rule.scrubJSON(word)
		default:
			shown[i] = rule.scrub(word)
		}
	}
	return shown
}

// firstSecretPosition returns the index from which any word may fill a secret parameter by position.
func firstSecretPosition(spec *function.Spec) int {
	if at := slices.IndexFunc(spec.Params, func(param function.Param) bool { return param.Secret }); at >= 0 {
		return at
	}
	if spec.Rest != nil && spec.Rest.Secret {
		return len(spec.Params)
	}
	return jobs.MaxWords
}

func isSecretKeyword(spec *function.Spec, name string) bool {
	param := spec.Param(name)
	switch {
	case param != nil && param.Secret, name == "job_args", name == "job_kwargs":
		return true
	case param != nil:
		return false
	case name == "args" || name == "kwargs":
		// These may hold the arguments of another function: one that this runs, or that the caller meant to name.
		if spec.Is(function.CallsOthers) || spec.Keywords == nil {
			return true
		}
	case spec.Rest != nil && spec.Rest.Secret && spec.Rest.Name == name:
		return true
	}
	return spec.Keywords != nil && spec.Keywords.Secret
}

// Arguments is Words in the form of Salt's events: values have their types, and the keywords are one map at the end.
// Words from a command line stay words.
func Arguments(spec *function.Spec, call jobs.Call, keys secret.Keys) *value.List {
	shown, keywords := value.NewList(), value.NewMap()
	decode := func(text string) value.Value {
		if decoded, err := value.ParseJSON([]byte(text)); err == nil {
			return decoded
		}
		return value.TextOrBytes(text)
	}
	for i, word := range Words(spec, call, keys) {
		switch call.Form(i) {
		case jobs.Keyword:
			name, text, _ := strings.Cut(word, "=")
			keywords.Set(name, decode(text))
		case jobs.Positional:
			shown.Items = append(shown.Items, decode(word))
		default:
			shown.Items = append(shown.Items, value.TextOrBytes(word))
		}
	}
	if keywords.Len() > 0 {
		shown.Items = append(shown.Items, keywords)
	}
	return shown
}

// Target returns a job's target without the values that it gives for keys that name a secret.
func Target(job *jobs.Job, keys secret.Keys) string {
	rule := redactor{keys}
	switch job.TargetType {
	case "grain", "grain_pcre", "pillar", "pillar_pcre", "pillar_exact":
		return rule.scrubPath(job.Target)
	case "compound", "compound_pillar_exact":
		var shown strings.Builder
		for rest := job.Target; rest != ""; {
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
		return job.Target
	}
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
			return path[:len(path)-len(rest)] + string([]rune(rest)[0]) + secret.Hidden
		}
		_, rest = cutWhile(rest, func(char rune) bool { return !inName(char) })
	}
	return r.scrub(path)
}
