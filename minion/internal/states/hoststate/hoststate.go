// Package hoststate has the states of packages, services, accounts and the system's settings.
package hoststate

import "brine/minion/internal/state"

// Functions returns the package's state functions.
func Functions() []state.Function { return nil }
