// Package hoststate has the states of packages, services, accounts and the system's settings.
package hoststate

import (
	"slices"

	"brine/minion/internal/modules/account"
	"brine/minion/internal/modules/pkg"
	"brine/minion/internal/modules/service"
	"brine/minion/internal/state"
	"brine/minion/internal/states/hoststate/accountstate"
	"brine/minion/internal/states/hoststate/pkgstate"
	"brine/minion/internal/states/hoststate/repostate"
	"brine/minion/internal/states/hoststate/servicestate"
	"brine/minion/internal/states/hoststate/systemstate"
)

// Functions returns the package's state functions, for a process that is not the daemon.
func Functions() []state.Function { return DaemonFunctions(nil) }

// DaemonFunctions is Functions for the daemon, which restart restarts.
func DaemonFunctions(restart servicestate.RestartLater) []state.Function {
	const root = ""
	return slices.Concat(
		pkgstate.Functions(pkg.Open),
		repostate.Functions(pkg.Open, root),
		servicestate.Functions(service.Detect, restart),
		accountstate.Functions(account.Open),
		systemstate.Functions(root),
	)
}
