// Package status has the functions that report on the host's uptime, load and kernel counters.
package status

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"brine/internal/function"
	"brine/internal/glob"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/machine"
	"brine/minion/internal/system/mounts"
	"brine/minion/internal/system/processes"
	"brine/minion/internal/system/tool"
)

type system struct{ disks *mounts.Table }

// Module returns the functions.
func Module(disks *mounts.Table) module.Module {
	return module.Module{Functions: module.Functions{
		function.Define(function.Spec{
			Name:   "status.uptime",
			Help:   "Return how long the host has been up, since when, and how many users are signed in.",
			Traits: function.Harmless,
		}, uptime),
		function.Define(function.Spec{
			Name: "status.loadavg", Help: "Return the load averages over 1, 5 and 15 minutes. Not on Windows.",
			Traits: function.ReadOnly | function.Harmless,
		}, loadavg),
		fromProc(function.Spec{
			Name: "status.meminfo", Help: "Return the kernel's memory figures.",
		}, "/proc/meminfo", "ps.virtual_memory", parseMeminfo),
		fromProc(function.Spec{
			Name: "status.cpuinfo", Help: "Return the kernel's description of the last processor.",
		}, "/proc/cpuinfo", "grains.items", parseCPUInfo),
		fromProc(function.Spec{
			Name: "status.cpustats", Help: "Return the kernel's counters of CPU time, interrupts and processes.",
		}, "/proc/stat", "ps.cpu_percent", parseCPUStats),
		fromProc(function.Spec{
			Name: "status.netdev", Help: "Return the traffic counters of each network interface.",
		}, "/proc/net/dev", "cmd.run 'netstat -s'", parseNetdev),
		function.Define(function.Spec{
			Name: "status.nproc", Help: "Return the number of processors that the minion may use.",
			Traits: function.ReadOnly | function.Harmless,
		}, nproc),
		function.Define(function.Spec{
			Name:    "status.pid",
			Help:    "Return the ids of the other processes whose command line matches, one to a line.",
			Example: "sshd",
		}, pid),
		function.Define(function.Spec{
			Name: "status.version", Help: "Return the kernel's version, as it states it.",
			Traits: function.ReadOnly | function.Harmless,
		}, version),
		function.Define(function.Spec{
			Name: "status.time", Help: "Return the local time.",
			Example: "%H:%M", Traits: function.ReadOnly | function.Harmless,
		}, localTime),
		function.Define(function.Spec{
			Name: "status.diskusage", Help: "Return the total and available bytes of file systems.",
			Example: "/var ext4", Traits: function.Harmless,
		}, system{disks}.diskUsage),
	}}
}

// fromProc defines a function that parses one file of /proc. instead is what to use on other systems.
func fromProc(spec function.Spec, path, instead string, parse func(string) *value.Map) module.Function {
	spec.Help, spec.Traits = spec.Help+" Linux only.", function.ReadOnly|function.Harmless
	return function.Define(spec, func(context.Context, *module.Call, *function.NoArgs) (value.Value, error) {
		if runtime.GOOS != "linux" {
			return nil, machine.Unsupported(spec.Name, instead)
		}
		content, err := os.ReadFile(path)
		return parse(string(content)), err
	})
}

func nproc(context.Context, *module.Call, *function.NoArgs) (value.Value, error) {
	return value.Int(runtime.NumCPU()), nil
}

func version(context.Context, *module.Call, *function.NoArgs) (value.Value, error) {
	text, err := machine.KernelVersion()
	return value.TextOrBytes(strings.TrimSpace(text)), err
}

type timeArgs struct {
	Format string `arg:"format" default:"%A, %d. %B %Y %I:%M%p" help:"A strftime format."`
}

func localTime(_ context.Context, _ *module.Call, args *timeArgs) (value.Value, error) {
	text, err := machine.FormatTime(args.Format, time.Now())
	return value.TextOrBytes(text), err
}

// whoTimeout bounds the count of signed-in users.
const whoTimeout = 5 * time.Second

func uptime(ctx context.Context, call *module.Call, _ *function.NoArgs) (value.Value, error) {
	boot, err := machine.BootTime()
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
		Set("days", value.Int(seconds/day)).
		Set("time", value.Text(fmt.Sprintf("%d:%02d", seconds%day/3600, seconds%3600/60)))
}

func loadavg(ctx context.Context, _ *module.Call, _ *function.NoArgs) (value.Value, error) {
	loads, err := machine.LoadAverages(ctx)
	return value.NewMap().Set("1-min", value.Float(loads[0])).Set("5-min", value.Float(loads[1])).
		Set("15-min", value.Float(loads[2])), err
}

type pidArgs struct {
	Sig string `arg:"sig,required" help:"A regular expression, as in Python."`
}

func pid(ctx context.Context, _ *module.Call, args *pidArgs) (value.Value, error) {
	matches, err := processes.Regexp(args.Sig)
	if err != nil {
		return nil, err
	}
	var pids []string
	err = processes.Selection{Matches: matches, Full: true}.Each(ctx, func(found processes.Process) {
		if found.PID != os.Getpid() {
			pids = append(pids, strconv.Itoa(found.PID))
		}
	})
	return value.Text(strings.Join(pids, "\n")), err
}

type diskArgs struct {
	Words []string `arg:"args,rest" help:"Absolute paths, and globs for types of file system; by default all."`
}

func (s system) diskUsage(ctx context.Context, _ *module.Call, args *diskArgs) (value.Value, error) {
	var named, kinds []string
	for _, word := range args.Words {
		if filepath.IsAbs(word) {
			named = append(named, word)
		} else {
			kinds = append(kinds, word)
		}
	}
	_, paths, err := s.disks.Visible(func(m mounts.Mount) bool {
		return len(args.Words) == 0 ||
			slices.ContainsFunc(kinds, func(pattern string) bool { return glob.Match(pattern, m.Kind) })
	})
	if err != nil {
		return nil, err
	}
	paths = append(named, paths...)
	readings, err := s.disks.Measure(ctx, paths)
	rows := value.NewMap()
	for i, got := range readings {
		row := value.NewMap().Set("available", count(got.Available)).Set("total", count(got.Total))
		if got.Err != nil {
			row.Set("available", value.None{}).Set("total", value.None{})
		}
		if !errors.Is(got.Err, fs.ErrNotExist) {
			rows.Put(value.TextOrBytes(paths[i]), row)
		}
	}
	return rows, err
}
