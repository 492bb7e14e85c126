// Package grainedit has grains.setval and its relatives as pure edits. The minion applies them to its
// grains, and the master applies an operator's to the approved ones, so that both come to the same.
package grainedit

import (
	"cmp"
	"strings"

	"brine/internal/function"
	"brine/internal/value"
)

// Function is one way to change grains.
type Function struct {
	function.Spec
	// Edit reads all, and changes saved, which has the grains that were set at run time.
	Edit func(args function.Args, all, saved *value.Map) (Result, error)
}

// Result is what an edit answers.
type Result struct {
	Value value.Value
	// Refused fails the job. Nothing has changed.
	Refused bool
}

// Names returns the grains that a call of one of the Functions is about.
func (f Function) Names(args function.Args, all *value.Map) (names []value.Value) {
	switch f.Name {
	case "grains.setvals":
		for name := range args.Map("grains").All() {
			names = append(names, name)
		}
		return names
	case "grains.setval":
		return []value.Value{value.TextOrBytes(args.Text("key"))}
	}
	delimiter := value.DefaultDelimiter
	if f.Name == "grains.append" || f.Name == "grains.remove" {
		delimiter = cmp.Or(args.Text("delimiter"), delimiter)
	}
	first, _, _ := strings.Cut(args.Text("key"), delimiter)
	return []value.Value{keyFor(all, first)}
}

// Find returns the one of the Functions that has a name.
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

// Functions returns every function that changes grains.
func Functions() []Function {
	name := function.Param{Name: "key", Type: function.Text, Required: true, Help: "The name of the grain."}
	val := function.Param{Name: "val", Type: function.Any, Required: true, Help: "The value."}
	destructive := flag("destructive", "Delete the key instead of setting it to None.")
	convert := flag("convert", "Make the grain a list if it is not one.")
	force := flag("force", "Delete it even if it is a list or a map.")
	return []Function{
		{Edit: setval, Spec: function.Spec{
			Name: "grains.setval", Help: "Set a grain, and keep it across restarts.",
			Params: []function.Param{name, val, destructive, RefreshPillarParam()},
		}},
		{Edit: setvals, Spec: function.Spec{
			Name: "grains.setvals", Help: "Set several grains at once.",
			Params: []function.Param{
				{Name: "grains", Type: function.Map, Required: true, Help: "Names and values."},
				destructive, RefreshPillarParam(),
			},
		}},
		{Edit: appendTo, Spec: function.Spec{
			Name: "grains.append", Help: "Add a value, or the items of a list, to a grain that is a list.",
			Params: []function.Param{PathParam(), val, convert, DelimiterParam()},
		}},
		{Edit: removeFrom, Spec: function.Spec{
			Name: "grains.remove", Help: "Take a value out of a grain that is a list.",
			Params: []function.Param{PathParam(), val, DelimiterParam()},
		}},
		{Edit: delval, Spec: function.Spec{
			Name: "grains.delval", Help: "Set a grain to None.",
			Params: []function.Param{PathParam(), destructive, force},
		}},
		{Edit: delkey, Spec: function.Spec{
			Name: "grains.delkey", Help: "Delete a grain that was set at run time, or a key inside a grain.",
			Params: []function.Param{PathParam(), force},
		}},
	}
}

// PathParam names a grain, or a part of one.
func PathParam() function.Param {
	return function.Param{
		Name: "key", Type: function.Text, Required: true, Help: "The grain, or a path into one such as site:rack.",
	}
}

// DelimiterParam goes with PathParam.
func DelimiterParam() function.Param {
	return function.Param{
		Name: "delimiter", Type: function.Text, Default: value.Text(value.DefaultDelimiter),
		Help: "What separates the steps of a path.",
	}
}

// RefreshPillarParam is an argument of Salt's that is taken and not needed.
func RefreshPillarParam() function.Param {
	return flag("refresh_pillar", "Accepted as in Salt; it has no effect.")
}

func flag(name, help string) function.Param {
	return function.Param{Name: name, Type: function.Bool, Help: help}
}
