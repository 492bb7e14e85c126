package uplink

import (
	"time"

	"golang.org/x/sys/windows"
)

// uptime reads a clock that never steps and runs during sleep and hibernation.
func uptime() time.Duration { return windows.DurationSinceBoot() }
