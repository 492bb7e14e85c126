package machine

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sys/windows"
)

// KernelVersion returns the version as the kernel states it.
func KernelVersion() (string, error) {
	version := windows.RtlGetVersion()
	return fmt.Sprintf("Windows %d.%d.%d", version.MajorVersion, version.MinorVersion, version.BuildNumber), nil
}

// BootTime returns when the host started.
func BootTime() (time.Time, error) { return time.Now().Add(-windows.DurationSinceBoot()), nil }

// LoadAverages returns the load over 1, 5 and 15 minutes. Windows has none.
func LoadAverages(context.Context) ([3]float64, error) {
	return [3]float64{}, Unsupported("the load average", "ps.cpu_percent")
}
