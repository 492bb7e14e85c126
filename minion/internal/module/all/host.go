package all

import (
	"brine/minion/internal/module"
	"brine/minion/internal/module/account"
	"brine/minion/internal/module/host"
	"brine/minion/internal/module/service"
	"brine/minion/internal/module/sysctl"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/states/hoststate/accountstate"
	"brine/minion/internal/states/hoststate/servicestate"
	"brine/minion/internal/states/hoststate/systemstate"
)

func hostModules(p Parts) []module.Entry {
	return []module.Entry{
		entry(sysctl.Module, "sysctl"),
		entry(func() module.Module {
			return module.Module{Functions: oldstate.Functions(service.Functions(p.Service)), States: oldstate.States(servicestate.Functions(service.Detect, p.RestartLater))}
		}, "service"),
		entry(func() module.Module {
			return module.Module{Functions: oldstate.Functions(account.Functions()), States: oldstate.States(accountstate.Functions(account.Open))}
		}, "user", "group"),
		entry(func() module.Module {
			return module.Module{Functions: oldstate.Functions(host.Functions()), States: oldstate.States(systemstate.Functions(""))}
		}, "status", "disk", "network", "ps", "system", "environ", "alternatives", "dig", "host", "timezone"),
	}
}
