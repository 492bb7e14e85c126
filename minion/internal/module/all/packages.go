package all

import (
	"slices"

	"brine/minion/internal/module"
	"brine/minion/internal/module/pkg"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/states/hoststate/pkgstate"
	"brine/minion/internal/states/hoststate/repostate"
)

func packageModules(Parts) []module.Entry {
	return []module.Entry{
		entry(func() module.Module {
			return module.Module{Functions: oldstate.Functions(pkg.Functions()), States: oldstate.States(slices.Concat(pkgstate.Functions(pkg.Open), repostate.Functions(pkg.Open, "")))}
		}, "pkg", "pkgrepo"),
	}
}
