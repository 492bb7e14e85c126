package all

import (
	"brine/minion/internal/module"
	"brine/minion/internal/module/pkg"
	"brine/minion/internal/module/pkgrepo"
	"brine/minion/internal/system/packages"
)

func packageModules(Parts) []module.Entry {
	return []module.Entry{
		entry(func() module.Module { return pkg.Module(packages.Open) }, "pkg"),
		entry(func() module.Module { return pkgrepo.Module(packages.Open, "") }, "pkgrepo"),
	}
}
