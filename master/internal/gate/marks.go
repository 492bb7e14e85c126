package gate

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"brine/jobs"
)

// mark is what the master knows of a minion's function. A function without one is sensitive.
type mark struct {
	// harmless lets a viewer read its arguments, results and live output. They must not be able to
	// hold pillar, a file's contents, a command line, or text that the function only passes through.
	harmless bool
	// calls is set if the caller chooses other functions for it to run. It returns those.
	calls func(jobs.Call) []jobs.Call
}

// marks has exact names, since an extension can add a function to any module.
var marks = sync.OnceValue(func() map[string]mark {
	table := map[string]mark{}
	for names, each := range map[string]mark{
		"test.ping test.true test.false test.version test.sleep":                        {harmless: true},
		"grains.items grains.item grains.get grains.ls grains.has_value grains.equals":  {harmless: true},
		"status.cpuinfo status.cpustats status.diskusage status.loadavg status.meminfo": {harmless: true},
		"status.netdev status.nproc status.time status.uptime status.version":           {harmless: true},
		"disk.inodeusage disk.percent disk.usage":                                       {harmless: true},
		"ps.boot_time ps.cpu_percent ps.disk_usage ps.get_pid_list ps.num_cpus":         {harmless: true},
		"ps.swap_memory ps.virtual_memory":                                              {harmless: true},
		"network.get_hostname network.hw_addr network.in_subnet network.interface_ip":   {harmless: true},
		"network.interfaces network.ip_addrs network.ip_addrs6 network.ip_in_subnet":    {harmless: true},
		"network.ipaddrs network.subnets":                                               {harmless: true},
		"pkg.list_pkgs pkg.version pkg.version_cmp":                                     {harmless: true},
		"service.available service.disabled service.enabled service.get_all":            {harmless: true},
		"service.missing service.status":                                                {harmless: true},
		"sys.argspec sys.doc sys.list_functions sys.list_modules saltutil.list_extmods": {harmless: true},
		"key.finger key.finger_master":                                                  {harmless: true},
		"cmd.retcode cmd.run cmd.run_all cmd.run_stderr cmd.run_stdout cmd.script":      {calls: callsOfTemplate},
		"cmd.shell": {calls: callsOfTemplate},
		"cp.get_template slsutil.renderer schedule.run_job schedule.enable_job": {calls: callsAnything},
		"state.high state.low state.template state.template_str":                {calls: callsAnything},
		"state.single":                 {calls: callsOfState},
		"schedule.add schedule.modify": {calls: callsOfEntry},
		"mine.send":                    {calls: callsOfMineSend},
		"mine.update":                  {calls: callsOfMineUpdate},
		"event.send":                   {calls: callsOfEvent},
	} {
		for name := range strings.FieldsSeq(names) {
			table[name] = each
		}
	}
	return table
})

func harmlessFunctions() []string {
	names := slices.Sorted(maps.Keys(marks()))
	return slices.DeleteFunc(names, func(name string) bool { return !marks()[name].harmless })
}
