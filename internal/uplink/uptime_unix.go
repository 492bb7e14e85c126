//go:build unix

package uplink

import (
	"time"

	"golang.org/x/sys/unix"
)

// uptime reads a clock that never steps and, unlike Go's, runs during suspend.
func uptime() time.Duration {
	var now unix.Timespec
	// This fails only for a clock that the system lacks.
	if err := unix.ClockGettime(uptimeClock, &now); err != nil {
		panic(err)
	}
	return time.Duration(now.Nano())
}
