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
			options := cmd.Options{MaxOutput: p.MaxOutput, TempDir: os.TempDir(), Fetch: p.fetch}
			if p.Scopes != nil {
				options.Render = p.Scopes().Render
			}
			return module.Module{Functions: oldstate.Functions(cmd.Functions(options)), States: oldstate.States(cmd.States())}
		}, "cmd"),
		entry(func() module.Module {
			return module.Module{States: oldstate.States(slices.Concat(archive.Functions(), git.Functions()))}
		}, "archive", "git"),
	}
}
