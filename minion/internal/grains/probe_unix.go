//go:build unix

package grains

import (
	"cmp"
	"os"

	"golang.org/x/sys/unix"
)

func probeSystem() machine {
	var name unix.Utsname
	_ = unix.Uname(&name) // It fails only by cutting a long field short.
	return machine{
		files:         files{os.DirFS("/")},
		hostsFile:     "etc/hosts",
		kernel:        unix.ByteSliceToString(name.Sysname[:]),
		kernelRelease: unix.ByteSliceToString(name.Release[:]),
		kernelVersion: unix.ByteSliceToString(name.Version[:]),
		arch:          unix.ByteSliceToString(name.Machine[:]),
		shell:         cmp.Or(os.Getenv("SHELL"), "/bin/sh"),
		hardware:      probeHardware(),
	}
}
