package all

import (
	"os"
	"slices"

	"brine/minion/internal/module"
	"brine/minion/internal/module/archive"
	"brine/minion/internal/module/cmd"
	"brine/minion/internal/module/git"
	"brine/minion/internal/oldstate"
)

func toolModules(p Parts) []module.Entry {
	return []module.Entry{
		entry(func() module.Module {
			return cmd.Module(cmd.Options{
				MaxOutput: p.MaxOutput, TempDir: os.TempDir(), Fetch: p.fetch, Render: get(p.Scopes).Render,
			})
		}, "cmd"),
		entry(func() module.Module {
			return module.Module{States: oldstate.States(slices.Concat(archive.Functions(), git.Functions()))}
		}, "archive", "git"),
	}
}
