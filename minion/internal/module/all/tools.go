package all

import (
	"os"

	"brine/minion/internal/module"
	"brine/minion/internal/module/archive"
	"brine/minion/internal/module/cmd"
	"brine/minion/internal/module/git"
)

func toolModules(p Parts) []module.Entry {
	return []module.Entry{
		entry(func() module.Module {
			return cmd.Module(cmd.Options{
				MaxOutput: p.MaxOutput, TempDir: os.TempDir(), Fetch: p.fetch, Render: get(p.Scopes).Render,
			})
		}, "cmd"),
		entry(archive.Module, "archive"),
		entry(git.Module, "git"),
	}
}
