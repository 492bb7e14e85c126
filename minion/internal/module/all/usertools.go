package all

import (
	"slices"

	"brine/minion/internal/module"
	"brine/minion/internal/module/cron"
	"brine/minion/internal/module/pip"
	"brine/minion/internal/module/ssh"
	"brine/minion/internal/oldstate"
)

func userToolModules(Parts) []module.Entry {
	return []module.Entry{
		entry(func() module.Module {
			return module.Module{States: oldstate.States(slices.Concat(cron.Functions(), ssh.Functions(), pip.Functions()))}
		}, "cron", "ssh_auth", "ssh_known_hosts", "pip", "virtualenv"),
	}
}
