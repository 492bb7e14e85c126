// Package toolstate has the states that run commands, functions and tools.
package toolstate

import "brine/minion/internal/state"

// Functions returns the package's state functions.
func Functions() []state.Function { return nil }
