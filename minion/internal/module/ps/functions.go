// Package ps has the functions that report on processes and on the use of processors, memory and disks.
package ps

import (
	"context"
	"errors"
	"math"
	"syscall"
	"time"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/mounts"
	"brine/minion/internal/system/processes"
)

// system is the host. Tests replace signal, to confine it to their own processes.
type system struct {
	disks  *mounts.Table
	signal func(pid int, signal syscall.Signal) error
}

// Module returns the functions.
func Module(disks *mounts.Table) module.Module { return system{disks, processes.Signal}.module() }

func (s system) module() module.Module {
	return module.Module{Functions: module.Functions{
		function.Define(function.Spec{
			Name: "ps.get_pid_list", Help: "List the ids of all processes.",
			Traits: function.ReadOnly | function.Harmless,
		}, getPIDList),
		function.Define(function.Spec{
			Name: "ps.proc_info", Help: "Describe a process.",
			Example: "1 attrs=name,status",
		}, procInfo),
		function.Define(function.Spec{
			Name: "ps.pgrep", Help: "List the ids of the processes that match, or return None.",
			Example: "nginx user=www-data",
		}, pgrep),
		function.Define(function.Spec{
			Name:    "ps.pkill",
			Help:    "Signal the processes that match, never the minion, and return their ids under killed, or None.",
			Example: "nginx signal=HUP",
		}, s.pkill),
		function.Define(function.Spec{
			Name: "ps.kill_pid", Help: "Signal one process, and say whether it existed.",
			Example: "4321 signal=KILL",
		}, s.killPID),
		function.Define(function.Spec{
			Name: "ps.top", Help: "Describe the processes that use the most CPU time over an interval.",
			Example: "10",
		}, top),
		function.Define(function.Spec{
			Name: "ps.cpu_percent", Help: "Return how busy the processors are over an interval, in percent.",
			Example: "1 per_cpu=True", Traits: function.Harmless,
		}, cpuPercent),
		function.Define(function.Spec{
			Name: "ps.num_cpus", Help: "Return the number of logical processors that are online.",
			Traits: function.ReadOnly | function.Harmless,
		}, numCPUs),
		function.Define(function.Spec{
			Name: "ps.virtual_memory", Help: "Return the size and use of memory, in bytes.",
			Traits: function.ReadOnly | function.Harmless,
		}, virtualMemory),
		function.Define(function.Spec{
			Name: "ps.swap_memory", Help: "Return the size and use of swap, in bytes.",
			Traits: function.ReadOnly | function.Harmless,
		}, swapMemory),
		function.Define(function.Spec{
			Name: "ps.boot_time", Help: "Return when the host started, in seconds since 1970.",
			Traits: function.ReadOnly | function.Harmless,
		}, bootTime),
		function.Define(function.Spec{
			Name: "ps.disk_partitions", Help: "List the mounted file systems, with device, type and options.",
		}, s.diskPartitions),
		function.Define(function.Spec{
			Name:    "ps.disk_usage",
			Help:    "Return the total, used and free bytes of the file system that holds a path.",
			Example: "/var", Traits: function.Harmless,
		}, s.diskUsage),
	}}
}

// pause waits for the interval of a measurement.
func pause(ctx context.Context, interval time.Duration) error {
	if interval == 0 {
		return errors.New("interval must be above 0")
	}
	select {
	case <-time.After(interval):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func count(number uint64) value.Value { return value.Int(min(number, math.MaxInt64)) }

// percent returns a share to one decimal place.
func percent(part, whole float64) value.Value {
	if whole <= 0 {
		return value.Float(0)
	}
	return value.Float(math.Round(1000*min(max(part/whole, 0), 1)) / 10)
}

func listOf[T any](items []T, convert func(T) value.Value) *value.List {
	list := value.NewList()
	for _, item := range items {
		list.Items = append(list.Items, convert(item))
	}
	return list
}
