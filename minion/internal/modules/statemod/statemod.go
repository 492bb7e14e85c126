// Package statemod provides the state.* functions.
package statemod

import (
	"brine/minion/internal/registry"
	"brine/minion/internal/scope"
	"brine/minion/internal/state"
)

// Options are what the functions need from the minion.
type Options struct {
	Scopes *scope.Opener
	// States returns every state function.
	States    func() []state.Function
	StateDir  string
	MaxOutput func() int64
}

// Functions returns the module's functions.
func Functions(options Options) []registry.Function { return nil }
