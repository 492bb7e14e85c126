package function

import (
	"slices"
	"strings"

	"brine/internal/value"
)

// Type says how a parameter reads the word that is given for it.
type Type int

// The types of parameter.
const (
	// Text takes the word exactly as it was typed.
	Text Type = iota
	// Int takes a whole number.
	Int
	// Number takes a whole number or a fraction.
	Number
	// Bool takes true or false.
	Bool
	// List takes a YAML list, or one item or several with commas between.
	List
	// Map takes a YAML or JSON map.
	Map
	// Any takes whatever the word spells.
	Any
)

// Param is one parameter of a function.
type Param struct {
	Name     string `json:"name"`
	Type     Type   `json:"type,omitempty"`
	Required bool   `json:"required,omitempty"`
	// Pairs lets an optional parameter take a word such as nginx=1.2 by position.
	// For any other, such a word is an option that does not exist.
	Pairs bool `json:"pairs,omitempty"`
	// OrFalse lets False leave the parameter out.
	OrFalse bool `json:"or_false,omitempty"`
	// Secret hides the value from listings, events and the audit log.
	Secret bool `json:"secret,omitempty"`
	// CallsOthers says that with this parameter the caller can have any other function run.
	CallsOthers bool `json:"calls_others,omitempty"`
	Rules
	// Default stands in for an optional parameter that is not given. It may be nil.
	Default value.Value `json:"-"`
	Help    string      `json:"help,omitempty"`
}

// Refusal is an argument that Salt honours and Brine does not. It is an error, unless it asks for nothing.
type Refusal struct {
	Name string `json:"name"`
	// Harmless is a value, besides None, at which Brine does as Salt does. It may be nil.
	Harmless value.Value `json:"-"`
	// Instead says what to do, if there is a way.
	Instead string `json:"instead,omitempty"`
}

// Spec describes a function, a state or a runner. Define fills in the parameters.
type Spec struct {
	// Name has the form module.function.
	Name string `json:"name"`
	// Help is one line.
	Help string `json:"help"`
	// Example is what follows the name on a command line. For a state it is a YAML map of its arguments.
	Example string `json:"example,omitempty"`
	Traits  Traits `json:"traits,omitempty"`

	// Params may be given by position, in this order, or as name=value. A state has none.
	Params []Param `json:"params,omitempty"`
	// Rest, if set, takes the positional arguments that are left over.
	Rest *Param `json:"rest,omitempty"`
	// Options may be given only as name=value. Those of a state leave out what every state takes, but for name.
	Options []Param `json:"options,omitempty"`
	// Keywords, if set, takes every name=value that no parameter has claimed.
	Keywords *Param `json:"keywords,omitempty"`
	// TemplateKeywords says that Keywords are a template's variables. They are then
	// unknown to a state without a template, and one that looks misspelt gets a warning.
	TemplateKeywords bool      `json:"template_keywords,omitempty"`
	Unsupported      []Refusal `json:"unsupported,omitempty"`

	// decode makes the struct that the spec was derived from. The catalog's specs have none.
	decode func(Args) (any, error)
}

// Module returns the part of the name before the dot.
func (s *Spec) Module() string {
	module, _, _ := strings.Cut(s.Name, ".")
	return module
}

// Is reports whether the function has any of the traits.
func (s *Spec) Is(traits Traits) bool { return s.Traits&traits != 0 }

// Param returns the parameter or option of that name, or nil.
func (s *Spec) Param(name string) *Param {
	for param := range s.named {
		if param.Name == name {
			return param
		}
	}
	return nil
}

// named yields the parameters and then the options. It copies none, since a template may make thousands of calls.
func (s *Spec) named(yield func(*Param) bool) {
	for _, params := range [...][]Param{s.Params, s.Options} {
		for i := range params {
			if !yield(&params[i]) {
				return
			}
		}
	}
}

// Refusal returns the unsupported argument of that name, or nil.
func (s *Spec) Refusal(name string) *Refusal {
	if at := slices.IndexFunc(s.Unsupported, func(r Refusal) bool { return r.Name == name }); at >= 0 {
		return &s.Unsupported[at]
	}
	return nil
}
