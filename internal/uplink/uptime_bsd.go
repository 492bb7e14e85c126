//go:build darwin || freebsd

package uplink

import "golang.org/x/sys/unix"

// On macOS this counts sleep. FreeBSD has no clock that is documented to.
const uptimeClock = unix.CLOCK_MONOTONIC
