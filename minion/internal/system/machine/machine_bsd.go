//go:build darwin || freebsd

package machine

import (
	"time"

	"golang.org/x/sys/unix"
)

// KernelVersion returns the version as the kernel states it.
func KernelVersion() (string, error) { return unix.Sysctl("kern.version") }

// BootTime returns when the host started.
func BootTime() (time.Time, error) {
	boot, err := unix.SysctlTimeval("kern.boottime")
	if err != nil {
		return time.Time{}, err
	}
	return time.Unix(boot.Unix()), nil
}
