// Package hoststate has the states of packages, services, accounts and the system's settings.
package hoststate

import (
	"slices"

	"brine/minion/internal/module/account"
	"brine/minion/internal/module/service"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/states/hoststate/accountstate"
	"brine/minion/internal/states/hoststate/servicestate"
	"brine/minion/internal/states/hoststate/systemstate"
)

// Functions returns the package's state functions, for a process that is not the daemon.
func Functions() []oldstate.Function { return DaemonFunctions(nil) }

// DaemonFunctions is Functions for the daemon, which restart restarts.
func DaemonFunctions(restart servicestate.RestartLater) []oldstate.Function {
	const root = ""
	return slices.Concat(
		servicestate.Functions(service.Detect, restart),
		accountstate.Functions(account.Open),
		systemstate.Functions(root),
	)
}
