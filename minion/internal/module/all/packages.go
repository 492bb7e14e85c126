package all

import (
	"slices"

	"brine/minion/internal/module"
	"brine/minion/internal/module/pkg"
	"brine/minion/internal/module/pkgrepo"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/system/packages"
)

func packageModules(Parts) []module.Entry {
	return []module.Entry{
		entry(func() module.Module {
			return module.Module{Functions: oldstate.Functions(packages.Functions()), States: oldstate.States(slices.Concat(pkg.Functions(packages.Open), pkgrepo.Functions(packages.Open, "")))}
		}, "pkg", "pkgrepo"),
	}
}
