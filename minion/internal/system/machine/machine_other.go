//go:build !linux

package host

import (
	"context"

	"github.com/shirou/gopsutil/v4/cpu"
)

func onlineCPUs(ctx context.Context) (int, error) { return cpu.CountsWithContext(ctx, true) }

func cpuTimes(ctx context.Context, perCPU bool) ([]cpuTime, error) {
	all, err := cpu.TimesWithContext(ctx, perCPU)
	times := make([]cpuTime, len(all))
	for i, t := range all {
		times[i] = cpuTime{idle: t.Idle, total: t.User + t.Nice + t.System + t.Idle + t.Irq}
	}
	return times, err
}
