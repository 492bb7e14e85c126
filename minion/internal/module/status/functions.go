package host

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"brine/internal/function"
	"brine/internal/language/pyregexp"
	"brine/internal/value"
	"brine/minion/internal/registry"
	"brine/minion/internal/system/tool"
)

// whoTimeout bounds the count of signed-in users.
const whoTimeout = 5 * time.Second

func statusFunctions() []registry.Function {
	fromProc := func(name, help, path, instead string, parse func(string) *value.Map) registry.Function {
		return readOnly(name, help+" Linux only.", func(context.Context, *registry.Call) (value.Value, error) {
			if runtime.GOOS != "linux" {
				return nil, unsupported(name, instead)
			}
			content, err := os.ReadFile(path)
			return parse(string(content)), err
		})
	}
	return []registry.Function{
		define("status.uptime", "Return how long the host has been up, since when, and how many users are signed in.", runUptime),
		readOnly("status.loadavg", "Return the load averages over 1, 5 and 15 minutes. Not on Windows.", runLoadavg),
		fromProc("status.meminfo", "Return the kernel's memory figures.", "/proc/meminfo", "ps.virtual_memory", parseMeminfo),
		fromProc("status.cpuinfo", "Return the kernel's description of the last processor.", "/proc/cpuinfo", "grains.items", parseCPUInfo),
		fromProc("status.cpustats", "Return the kernel's counters of CPU time, interrupts and processes.", "/proc/stat", "ps.cpu_percent", parseCPUStats),
		fromProc("status.netdev", "Return the traffic counters of each network interface.", "/proc/net/dev", "cmd.run 'netstat -s'", parseNetdev),
		readOnly("status.nproc", "Return the number of processors that the minion may use.", func(context.Context, *registry.Call) (value.Value, error) {
			return value.Int(runtime.NumCPU()), nil
		}),
		define("status.pid", "Return the ids of the other processes whose command line matches, one to a line.", runStatusPID,
			function.Param{Name: "sig", Required: true, Help: "A regular expression, as in Python."}),
		readOnly("status.version", "Return the kernel's version, as it states it.", func(context.Context, *registry.Call) (value.Value, error) {
			version, err := kernelVersion()
			return value.TextOrBytes(strings.TrimSpace(version)), err
		}),
	}
}

func runUptime(ctx context.Context, call *registry.Call) (value.Value, error) {
	boot, err := bootTime()
	if err != nil {
		return nil, err
	}
	report := uptimeReport(boot, time.Now())
	if runtime.GOOS != "windows" {
		ctx, cancel := context.WithTimeout(ctx, whoTimeout)
		defer cancel()
		if sessions, err := tool.Query(ctx, call.Tree, "who"); err == nil {
			report.Set("users", value.Int(strings.Count(sessions, "\n")))
		}
	}
	return report, nil
}

func uptimeReport(boot, now time.Time) *value.Map {
	const day = 24 * 3600
	seconds := now.Unix() - boot.Unix()
	return value.NewMap().Set("seconds", value.Int(seconds)).
		Set("since_iso", value.Text(boot.UTC().Format("2006-01-02T15:04:05"))).Set("since_t", value.Int(boot.Unix())).
		Set("days", value.Int(seconds/day)).Set("time", value.Text(fmt.Sprintf("%d:%02d", seconds%day/3600, seconds%3600/60)))
}

func runLoadavg(ctx context.Context, _ *registry.Call) (value.Value, error) {
	loads, err := loadAverages(ctx)
	return value.NewMap().Set("1-min", value.Float(loads[0])).Set("5-min", value.Float(loads[1])).Set("15-min", value.Float(loads[2])), err
}

func runStatusPID(ctx context.Context, call *registry.Call) (value.Value, error) {
	matches, err := regexpMatcher(call.Text("sig"))
	if err != nil {
		return nil, err
	}
	var pids []string
	err = selection{matches: matches, full: true}.each(ctx, func(found process) {
		if found.pid != os.Getpid() {
			pids = append(pids, strconv.Itoa(found.pid))
		}
	})
	return value.Text(strings.Join(pids, "\n")), err
}

func regexpMatcher(source string) (matcher, error) {
	if strings.TrimSpace(source) == "" {
		return nil, errEmptyPattern
	}
	pattern, err := pyregexp.Compile(source, 0)
	if err != nil {
		return nil, err
	}
	return pattern.Search, nil
}
