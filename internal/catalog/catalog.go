// Package catalog describes the minion's functions and states to ctl, which cannot link
// them. `make generate` writes it from the minion's registry, and a test fails
// if it is out of date.
package catalog

import (
	_ "embed"
	"encoding/json"
	"slices"

	"brine/internal/function"
	"brine/internal/runnerspec"
)

//go:embed functions.json
var functions []byte

// Entry describes one function.
type Entry struct {
	Name string `json:"name"`
	Help string `json:"help"`
	// Doc is the text that sys.doc returns.
	Doc        string   `json:"doc"`
	Parameters []string `json:"parameters,omitempty"`
}

// Describe returns the entry for a function.
func Describe(spec *function.Spec) Entry {
	entry := Entry{Name: spec.Name, Help: spec.Help, Doc: spec.Doc()}
	for _, param := range slices.Concat(spec.Params, spec.Options) {
		entry.Parameters = append(entry.Parameters, param.Name)
	}
	return entry
}

// Functions returns the minion's functions, by name.
func Functions() (entries []Entry, err error) {
	err = json.Unmarshal(functions, &entries)
	return entries, err
}

// Runners returns the master's functions, by name.
func Runners() (entries []Entry) {
	for _, spec := range runnerspec.All() {
		entries = append(entries, Describe(&spec))
	}
	return entries
}
