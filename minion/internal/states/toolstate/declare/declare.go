// Package declare shortens the descriptions of state functions.
package declare

import (
	"slices"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/oldstate"
)

// Spec describes a state function. subject says what its name argument is.
func Spec(name, help, subject string, options []function.Param, unsupported ...function.Refusal) function.Spec {
	first := []function.Param{{Name: "name", Required: true, Help: subject}}
	return function.Spec{Name: name, Help: help, Options: slices.Concat(first, options), Unsupported: unsupported}
}

// Flag is an argument that is false unless it is given.
func Flag(name, help string) function.Param {
	return function.Param{Name: name, Type: function.Bool, Help: help}
}

// FlagOn is an argument that is true unless it is given.
func FlagOn(name, help string) function.Param {
	return function.Param{Name: name, Type: function.Bool, Default: value.Bool(true), Help: help}
}

// Refused lists unsupported arguments whose default in Salt is harmless, which may be nil.
func Refused(harmless value.Value, names ...string) (list []function.Refusal) {
	for _, name := range names {
		list = append(list, function.Refusal{Name: name, Harmless: harmless})
	}
	return list
}

// Lacking ends a state that lacks something. A test run trusts an earlier state to provide it.
func Lacking(call *oldstate.Call, lack error) (oldstate.Result, error) {
	if call.Test {
		return oldstate.WouldChange(nil, "This would be applied if an earlier state provides what it lacks: "+lack.Error()), nil
	}
	return oldstate.Result{}, lack
}
