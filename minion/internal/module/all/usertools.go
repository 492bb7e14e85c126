package all

import (
	"brine/minion/internal/module"
	"brine/minion/internal/module/cron"
	"brine/minion/internal/module/pip"
	"brine/minion/internal/module/ssh"
)

func userToolModules(Parts) []module.Entry {
	return []module.Entry{
		entry(cron.Module, "cron"),
		entry(pip.Module, "pip", "virtualenv"),
		entry(ssh.Module, "ssh_auth", "ssh_known_hosts"),
	}
}
