package all

import (
	"brine/minion/internal/module"
	"brine/minion/internal/module/cp"
	"brine/minion/internal/module/file"
	"brine/minion/internal/oldstate"
)

func fileModules(p Parts) []module.Entry {
	return []module.Entry{
		entry(func() module.Module { return file.Module(file.Options{MaxOutput: p.MaxOutput}) }, "file", "ini"),
		entry(func() module.Module {
			if p.Files == nil {
				return module.Module{}
			}
			return module.Module{Functions: oldstate.Functions(cp.Functions(cp.Options{Files: p.Files(), Scopes: p.Scopes(), MaxOutput: p.MaxOutput}))}
		}, "cp"),
	}
}
