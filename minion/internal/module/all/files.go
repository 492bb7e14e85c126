package all

import (
	"brine/minion/internal/module"
	"brine/minion/internal/module/cp"
	"brine/minion/internal/module/file"
)

func fileModules(p Parts) []module.Entry {
	return []module.Entry{
		entry(func() module.Module { return file.Module(file.Options{MaxOutput: p.MaxOutput}) }, "file", "ini"),
		entry(func() module.Module {
			return cp.Module(cp.Options{Files: get(p.Files), Scopes: get(p.Scopes), MaxOutput: p.MaxOutput})
		}, "cp"),
	}
}
