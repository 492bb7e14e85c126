// Package catalog describes the functions and states of the minion to the programs that cannot link them: to ctl for
// help and lint, and to the master for their traits. `make generate` writes it from the declarations.
package catalog

import (
	_ "embed"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"brine/internal/function"
	"brine/internal/runnerspec"
)

var (
	//go:embed functions.json
	functionsJSON []byte
	//go:embed states.json
	statesJSON []byte

	functions = sync.OnceValue(func() List { return decode(functionsJSON) })
	states    = sync.OnceValue(func() List { return decode(statesJSON) })
)

// List is sorted by name. It is shared, so nobody may change it.
type List []*function.Spec

// Find returns nil if there is no such name.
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
func Runners() (list List) {
	for _, spec := range runnerspec.All() {
		list = append(list, &spec)
	}
	return list
}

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
