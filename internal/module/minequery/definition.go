package minequery

import (
	"cmp"

	"brine/internal/value"
)

// Definition is one item of mine_functions: the call that fills an entry of the mine, and who may read the entry.
// The minion runs it, the master authorises it and package taint checks it, so all must read it with Define.
type Definition struct {
	// Name is the entry's name.
	Name string
	// MineFunction is the function to call, or empty if that is Name.
	MineFunction string
	Args         []value.Value
	Keywords     *value.Map
	// Allow and AllowType are allow_tgt and allow_tgt_type. Each is nil unless it is given.
	Allow, AllowType value.Value
}

// Define reads Salt's forms of a definition: a map of keywords, or a list in which maps are keywords.
func Define(name string, written value.Value) Definition {
	d := Definition{Name: name, Keywords: value.NewMap()}
	if value.IsScalar(written) {
		return d
	}
	for _, item := range value.Items(written) {
		keywords, isMap := item.(*value.Map)
		if !isMap {
			d.Args = append(d.Args, item)
		}
		for key, argument := range keywords.All() {
			switch value.Str(key) {
			case "mine_function":
				d.MineFunction = value.Str(argument)
			case "allow_tgt":
				d.Allow = argument
			case "allow_tgt_type":
				d.AllowType = argument
			default:
				d.Keywords.Put(key, argument)
			}
		}
	}
	return d
}

// Function returns the name of the function to call.
func (d Definition) Function() string { return cmp.Or(d.MineFunction, d.Name) }
