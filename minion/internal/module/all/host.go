package all

import (
	"brine/minion/internal/module"
	"brine/minion/internal/module/account"
	"brine/minion/internal/module/alternatives"
	"brine/minion/internal/module/disk"
	"brine/minion/internal/module/environ"
	"brine/minion/internal/module/hosts"
	"brine/minion/internal/module/network"
	"brine/minion/internal/module/ps"
	"brine/minion/internal/module/service"
	"brine/minion/internal/module/status"
	"brine/minion/internal/module/sysctl"
	"brine/minion/internal/module/system"
	"brine/minion/internal/module/timezone"
	"brine/minion/internal/system/mounts"
)

func hostModules(p Parts) []module.Entry {
	return []module.Entry{
		entry(account.Module, "user", "group"),
		entry(alternatives.Module, "alternatives"),
		entry(func() module.Module { return disk.Module(mounts.Host) }, "disk"),
		entry(environ.Module, "environ"),
		entry(hosts.Module, "host"),
		entry(network.Module, "network", "dig"),
		entry(func() module.Module { return ps.Module(mounts.Host) }, "ps"),
		entry(func() module.Module { return service.Module(p.Service) }, "service"),
		entry(func() module.Module { return status.Module(mounts.Host) }, "status"),
		entry(sysctl.Module, "sysctl"),
		entry(system.Module, "system"),
		entry(timezone.Module, "timezone"),
	}
}
