// Package function describes the functions that a job can name, and binds an
// operator's words to their parameters.
package function

import "brine/internal/value"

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
	Name     string
	Type     Type
	Required bool
	// Pairs lets an optional parameter take a word such as nginx=1.2 by position.
	// For any other, such a word is an option that does not exist.
	Pairs bool
	// Default stands in for an optional parameter that is not given. It may be nil.
	Default value.Value
	Help    string
}

// Spec describes a function.
type Spec struct {
	// Name has the form module.function.
	Name string
	// Help is one line.
	Help string
	// Params may be given by position, in this order, or as name=value.
	Params []Param
	// Rest, if set, takes the positional arguments that are left over.
	Rest *Param
	// Options may be given only as name=value.
	Options []Param
	// Keywords, if set, takes every name=value that no parameter has claimed.
	Keywords *Param
	// ReadOnly marks a quick function that changes nothing. Running it twice is
	// harmless, so it skips the journal.
	ReadOnly bool
	// Urgent marks a function that must run even when every job slot is taken.
	Urgent bool
}
