package minion

import (
	"brine/internal/function"
	"brine/minion/internal/module/all"
)

// Describe returns the built-in functions and states, for the catalog.
func Describe() (functions, states []*function.Spec) {
	for _, entry := range all.Modules(all.Parts{}) {
		loaded := entry.Load()
		functions = append(functions, loaded.Functions.Specs()...)
		for i := range loaded.States {
			states = append(states, &loaded.States[i].Spec)
		}
	}
	return functions, states
}
