// Package filestate has the file.* states.
package filestate

import "brine/minion/internal/state"

// Functions returns the package's state functions.
func Functions() []state.Function { return nil }
