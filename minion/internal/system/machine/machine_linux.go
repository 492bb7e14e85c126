package machine

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"time"

	"brine/minion/internal/system/procfs"
)

// KernelVersion returns the version as the kernel states it.
func KernelVersion() (string, error) {
	content, err := os.ReadFile("/proc/version")
	return string(content), err
}

// BootTime returns when the host started.
func BootTime() (time.Time, error) {
	content, err := os.ReadFile("/proc/stat")
	if err != nil {
		return time.Time{}, err
	}
	seconds, err := strconv.ParseInt(procfs.Value(string(content), "btime "), 10, 64)
	if err != nil {
		return time.Time{}, errors.New("/proc/stat has no boot time")
	}
	return time.Unix(seconds, 0), nil
}

// OnlineCPUs counts the logical processors that are online.
func OnlineCPUs(ctx context.Context) (int, error) {
	times, err := CPUTimes(ctx, true)
	return len(times), err
}

// CPUTimes lists each processor, even if only their sum is wanted.
func CPUTimes(context.Context, bool) ([]CPUTime, error) {
	content, err := os.ReadFile("/proc/stat")
	return parseCPUTimes(string(content)), err
}

func parseCPUTimes(content string) []CPUTime {
	number := func(word string) float64 {
		parsed, _ := strconv.ParseInt(word, 10, 64)
		return float64(parsed)
	}
	var times []CPUTime
	for line := range strings.Lines(content) {
		fields := strings.Fields(line)
		if len(fields) < 9 || fields[0] == "cpu" || !strings.HasPrefix(fields[0], "cpu") {
			continue
		}
		spent := CPUTime{Idle: number(fields[4]) + number(fields[5])}
		for _, word := range fields[1:9] { // The guest times that follow are part of these.
			spent.Total += number(word)
		}
		times = append(times, spent)
	}
	return times
}
