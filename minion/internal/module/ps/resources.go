package ps

import (
	"context"
	"errors"
	"runtime"
	"time"

	"github.com/shirou/gopsutil/v4/mem"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/machine"
)

func numCPUs(ctx context.Context, _ *module.Call, _ *function.NoArgs) (value.Value, error) {
	online, err := machine.OnlineCPUs(ctx)
	return value.Int(online), err
}

type cpuArgs struct {
	Interval time.Duration `arg:"interval" default:"0.1" max:"3600" help:"Seconds to measure for."`
	PerCPU   bool          `arg:"per_cpu" help:"Return a figure for each processor."`
}

func cpuPercent(ctx context.Context, _ *module.Call, args *cpuArgs) (value.Value, error) {
	before, err := machine.CPUTimes(ctx, args.PerCPU)
	if err == nil {
		err = pause(ctx, args.Interval)
	}
	if err != nil {
		return nil, err
	}
	after, err := machine.CPUTimes(ctx, args.PerCPU)
	if err != nil {
		return nil, err
	}
	if len(after) != len(before) {
		return nil, errors.New("the number of processors changed meanwhile: try again")
	}
	return busyShare(before, after, args.PerCPU), nil
}

func busyShare(before, after []machine.CPUTime, perCPU bool) value.Value {
	var all machine.CPUTime
	each := value.NewList()
	for i := range after {
		idle, total := after[i].Idle-before[i].Idle, after[i].Total-before[i].Total
		each.Items = append(each.Items, percent(total-idle, total))
		all = machine.CPUTime{Idle: all.Idle + idle, Total: all.Total + total}
	}
	if perCPU {
		return each
	}
	return percent(all.Total-all.Idle, all.Total)
}

func virtualMemory(ctx context.Context, _ *module.Call, _ *function.NoArgs) (value.Value, error) {
	m, err := mem.VirtualMemoryWithContext(ctx)
	if err != nil {
		return nil, err
	}
	report := value.NewMap().Set("total", count(m.Total)).Set("available", count(m.Available)).
		Set("percent", percent(float64(m.Total)-float64(m.Available), float64(m.Total))).
		Set("used", count(m.Used)).Set("free", count(m.Free))
	if runtime.GOOS == "windows" {
		return report, nil
	}
	report.Set("active", count(m.Active)).Set("inactive", count(m.Inactive))
	if runtime.GOOS != "darwin" {
		report.Set("buffers", count(m.Buffers)).Set("cached", count(m.Cached))
	}
	if runtime.GOOS != "linux" {
		return report.Set("wired", count(m.Wired)), nil
	}
	return report.Set("shared", count(m.Shared)).Set("slab", count(m.Slab)), nil
}

func swapMemory(ctx context.Context, _ *module.Call, _ *function.NoArgs) (value.Value, error) {
	m, err := mem.SwapMemoryWithContext(ctx)
	if err != nil {
		return nil, err
	}
	return value.NewMap().Set("total", count(m.Total)).Set("used", count(m.Used)).Set("free", count(m.Free)).
		Set("percent", percent(float64(m.Used), float64(m.Total))).
		Set("sin", count(m.Sin)).Set("sout", count(m.Sout)), nil
}

type bootArgs struct {
	Format string `arg:"time_format" help:"Return local time in this strftime format, such as %Y-%m-%d."`
}

func bootTime(_ context.Context, _ *module.Call, args *bootArgs) (value.Value, error) {
	boot, err := machine.BootTime()
	if err != nil || args.Format == "" {
		return value.Int(boot.Unix()), err
	}
	text, err := machine.FormatTime(args.Format, boot)
	return value.TextOrBytes(text), err
}
