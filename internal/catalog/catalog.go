// Package catalog has the declarations of the functions, states and runners as data, for the programs that do not
// contain their code. ctl uses it for help, completion and lint, and the master to learn a function's traits:
//
//	spec := catalog.Functions().Find("cmd.run")
//
// Do not edit the JSON files. Change the declaration and run `make generate`.
// Each file is decoded on first use. A spec from here applies the rules of the tags, but no Check method.
package catalog

import (
	_ "embed"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"brine/internal/function"
)

var (
	//go:embed functions.json
	functionsJSON []byte
	//go:embed states.json
	statesJSON []byte
	//go:embed runners.json
	runnersJSON []byte
	//go:embed wheel.json
	wheelJSON []byte

	functions = sync.OnceValue(func() List { return decode(functionsJSON) })
	states    = sync.OnceValue(func() List { return decode(statesJSON) })
	runners   = sync.OnceValue(func() List { return decode(runnersJSON) })
	wheel     = sync.OnceValue(func() List { return decode(wheelJSON) })
)

// List is some specs, sorted by name. Callers share it, and must not change it.
type List []*function.Spec

// Find returns the spec of that name, or nil.
func (l List) Find(name string) *function.Spec {
	at, found := slices.BinarySearchFunc(l, name, func(spec *function.Spec, name string) int {
		return strings.Compare(spec.Name, name)
	})
	if !found {
		return nil
	}
	return l[at]
}

// Functions returns the minion's functions.
func Functions() List { return functions() }

// States returns the minion's state functions.
func States() List { return states() }

// Runners returns the master's functions.
func Runners() List { return runners() }

// Wheel returns the functions of Salt's wheel client, which also run on the master.
func Wheel() List { return wheel() }

func decode(encoded []byte) (list List) {
	if err := json.Unmarshal(encoded, &list); err != nil {
		panic("the catalog is damaged; run `make generate`: " + err.Error())
	}
	return list
}

// Encode returns a file of the catalog, with a line for each function.
func Encode(list List) ([]byte, error) {
	encoded, separator := []byte{}, "[\n"
	for _, spec := range list {
		line, err := json.Marshal(spec)
		if err != nil {
			return nil, err
		}
		encoded, separator = append(append(encoded, separator...), line...), ",\n"
	}
	return append(encoded, "\n]\n"...), nil
}
