// Package statespec describes state functions, so that a tree can be checked
// before anything runs, and without a minion.
package statespec

import (
	"fmt"
	"slices"

	"brine/internal/function"
	"brine/internal/suggest"
	"brine/internal/value"
)

// Spec describes a state function. Its arguments are its Options, of which the
// first is name. Requisites and the arguments that every state takes are not among them.
type Spec struct {
	function.Spec
	// Unsupported lists the arguments that Salt honours and Brine does not.
	Unsupported []Unsupported
	// TemplateKeywords says that Keywords are a template's variables. They are then
	// unknown to a state without a template, and one that looks misspelt gets a warning.
	TemplateKeywords bool
}

// Unsupported is an argument that is an error, unless it asks for nothing.
type Unsupported struct {
	Name string
	// Harmless is a value, besides None, at which Brine does as Salt does. It may be nil.
	Harmless value.Value
	// Instead says what to do, if there is a way.
	Instead string
}

// Finding is a remark on one argument.
type Finding struct {
	Argument, Text string
	// Fatal is false for a warning.
	Fatal bool
}

// Sift returns the arguments that the function takes, and what is wrong with the others.
// common has the names that every state takes, to suggest for a misspelt one.
func (s *Spec) Sift(arguments *value.Map, common []string) (taken *value.Map, findings []Finding) {
	taken = value.NewMap()
	for key, item := range arguments.All() {
		name := value.Str(key)
		unsupported := slices.IndexFunc(s.Unsupported, func(u Unsupported) bool { return u.Name == name })
		switch {
		case unsupported >= 0:
			findings = append(findings, s.Unsupported[unsupported].check(s.Name, item)...)
		case s.Keywords != nil && !s.TemplateKeywords || slices.ContainsFunc(s.Options, func(p function.Param) bool { return p.Name == name }):
			taken.Set(name, item)
		case s.TemplateKeywords && hasTemplate(arguments):
			taken.Set(name, item)
			if nearest, found := s.nearest(name, common); found {
				findings = append(findings, Finding{Argument: name, Text: fmt.Sprintf("%s has no argument %.80q, so only the template gets it; did you mean %s?", s.Name, name, nearest)})
			}
		default:
			findings = append(findings, Finding{Argument: name, Text: s.unknown(name, common)})
		}
	}
	return taken, findings
}

func (u Unsupported) check(state string, given value.Value) []Finding {
	if given == (value.None{}) || u.Harmless != nil && value.Equal(given, u.Harmless) {
		return nil
	}
	fix := "remove it"
	if u.Instead != "" {
		fix = u.Instead
	}
	return []Finding{{Argument: u.Name, Fatal: true, Text: fmt.Sprintf("Brine's %s does not support the argument %s: %s", state, u.Name, fix)}}
}

func hasTemplate(arguments *value.Map) bool {
	template, given := arguments.Get("template")
	return given && value.Truthy(template)
}

func (s *Spec) nearest(name string, common []string) (string, bool) {
	known := slices.Clone(common)
	for _, option := range s.Options {
		known = append(known, option.Name)
	}
	// Old trees still name a command's user so. Salt ignores it, and the command runs as root.
	if name == "user" && slices.ContainsFunc(s.Options, func(p function.Param) bool { return p.Name == "runas" }) {
		return "runas", true
	}
	return suggest.Nearest(name, known)
}

func (s *Spec) unknown(name string, common []string) string {
	text := fmt.Sprintf("%s has no argument %.80q, which is ignored", s.Name, name)
	if nearest, found := s.nearest(name, common); found {
		text += "; did you mean " + nearest + "?"
	}
	return text
}
