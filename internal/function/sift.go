package function

import (
	"cmp"
	"fmt"
	"slices"

	"brine/internal/suggest"
	"brine/internal/value"
)

// Finding is a remark on one argument.
type Finding struct {
	Argument, Text string
	// Fatal is false for a warning.
	Fatal bool
}

// Sift returns those of a state's arguments that it takes, and what is wrong with the others.
// common has the names that every state takes, to suggest for a misspelt one.
func (s *Spec) Sift(arguments *value.Map, common []string) (taken *value.Map, findings []Finding) {
	taken = value.NewMap()
	for key, item := range arguments.All() {
		name := value.Str(key)
		switch refusal := s.Refusal(name); {
		case refusal != nil:
			if err := refusal.check(item); err != nil {
				findings = append(findings, Finding{Argument: name, Fatal: true, Text: "Brine's " + s.Name + " " + err.Error()})
			}
		case s.Keywords != nil && !s.TemplateKeywords || s.Param(name) != nil:
			taken.Set(name, item)
		case s.TemplateKeywords && hasTemplate(arguments):
			taken.Set(name, item)
			if nearest, found := s.nearestOfState(name, common); found {
				text := fmt.Sprintf("%s has no argument %.80q, so only the template gets it; did you mean %s?", s.Name, name, nearest)
				findings = append(findings, Finding{Argument: name, Text: text})
			}
		default:
			findings = append(findings, Finding{Argument: name, Text: s.unknown(name, common)})
		}
	}
	return taken, findings
}

// check returns an error that reads on from the function's name.
func (r *Refusal) check(given value.Value) error {
	if given == (value.None{}) || r.Harmless != nil && value.Equal(given, r.Harmless) {
		return nil
	}
	return fmt.Errorf("does not support the argument %s: %s", r.Name, cmp.Or(r.Instead, "remove it"))
}

func hasTemplate(arguments *value.Map) bool {
	template, given := arguments.Get("template")
	return given && value.Truthy(template)
}

func (s *Spec) nearestOfState(name string, common []string) (string, bool) {
	known := slices.Clone(common)
	for _, option := range s.Options {
		known = append(known, option.Name)
	}
	// Old trees still name a command's user so. Salt ignores it, and the command runs as root.
	if name == "user" && s.Param("runas") != nil {
		return "runas", true
	}
	return suggest.Nearest(name, known)
}

func (s *Spec) unknown(name string, common []string) string {
	text := fmt.Sprintf("%s has no argument %.80q, which is ignored", s.Name, name)
	if nearest, found := s.nearestOfState(name, common); found {
		text += "; did you mean " + nearest + "?"
	}
	return text
}
