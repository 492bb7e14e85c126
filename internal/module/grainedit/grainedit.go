// Package grainedit declares grains.setval and the other functions that change grains, as edits of two maps.
// The minion applies an edit to its grains. The master applies an operator's edit to the grains that it has
// approved for that minion, and so arrives at the same result without trusting the minion's answer.
package grainedit

import (
	"strings"

	"brine/internal/function"
	"brine/internal/value"
)

// Function is one way to change grains.
type Function struct {
	function.Spec
	// Edit reads all, and changes saved, which has the grains that were set at run time.
	Edit func(args function.Args, all, saved *value.Map) (Result, error)
	// Names returns the top-level grains that a call is about.
	Names func(args function.Args, all *value.Map) []value.Value
	// OnlyAdds is set if one call never undoes another, so that their order does not matter.
	OnlyAdds bool
}

// Result is what an edit answers.
type Result struct {
	Value value.Value
	// Refused fails the job. Nothing has changed.
	Refused bool
}

// Find returns the edit of that name, if there is one.
func Find(name string) (edit Function, found bool) {
	if !strings.HasPrefix(name, "grains.") {
		return edit, false
	}
	for _, each := range Functions() {
		if each.Name == name {
			return each, true
		}
	}
	return edit, false
}

// arguments is the struct of an edit.
type arguments interface {
	apply(all, saved *value.Map) (Result, error)
	names(all *value.Map) []value.Value
}

func define[A arguments](name, help, example string) Function {
	spec := function.Spec{Name: name, Help: help, Example: example, Traits: function.ShowsGrains}
	return Function{
		Spec: function.Declare[*A](spec),
		Edit: func(args function.Args, all, saved *value.Map) (Result, error) {
			return (*function.Struct[*A](args)).apply(all, saved)
		},
		Names: func(args function.Args, all *value.Map) []value.Value { return (*function.Struct[*A](args)).names(all) },
	}
}

// Functions returns every function that changes grains.
func Functions() []Function {
	add := define[appendArgs]("grains.append",
		"Add a value, or the items of a list, to a grain that is a list.", "roles web")
	add.OnlyAdds = true
	return []Function{
		define[setvalArgs]("grains.setval", "Set a grain, and keep it across restarts.", "role web"),
		define[setvalsArgs]("grains.setvals", "Set several grains at once.", "'{role: web, rack: 4}'"),
		add,
		define[removeArgs]("grains.remove", "Take a value out of a grain that is a list.", "roles web"),
		define[delvalArgs]("grains.delval", "Set a grain to None.", "role"),
		define[delkeyArgs]("grains.delkey", "Delete a grain that was set at run time, or a key inside a grain.",
			"role"),
	}
}
