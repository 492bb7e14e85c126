//go:build !linux

package machine

import (
	"context"

	"github.com/shirou/gopsutil/v4/cpu"
)

// OnlineCPUs counts the logical processors that are online.
func OnlineCPUs(ctx context.Context) (int, error) { return cpu.CountsWithContext(ctx, true) }

// CPUTimes returns the time of each processor, or their sum.
func CPUTimes(ctx context.Context, perCPU bool) ([]CPUTime, error) {
	all, err := cpu.TimesWithContext(ctx, perCPU)
	times := make([]CPUTime, len(all))
	for i, t := range all {
		times[i] = CPUTime{Idle: t.Idle, Total: t.User + t.Nice + t.System + t.Idle + t.Irq}
	}
	return times, err
}
