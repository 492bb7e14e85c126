package all

import (
	"slices"

	"brine/minion/internal/module"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/states/toolstate/cronstate"
	"brine/minion/internal/states/toolstate/pipstate"
	"brine/minion/internal/states/toolstate/sshstate"
)

func userToolModules(Parts) []module.Entry {
	return []module.Entry{
		entry(func() module.Module {
			return module.Module{States: oldstate.States(slices.Concat(cronstate.Functions(), sshstate.Functions(), pipstate.Functions()))}
		}, "cron", "ssh_auth", "ssh_known_hosts", "pip", "virtualenv"),
	}
}
