//go:build darwin || freebsd

package host

import (
	"time"

	"golang.org/x/sys/unix"
)

func kernelVersion() (string, error) { return unix.Sysctl("kern.version") }

func bootTime() (time.Time, error) {
	boot, err := unix.SysctlTimeval("kern.boottime")
	if err != nil {
		return time.Time{}, err
	}
	return time.Unix(boot.Unix()), nil
}

// listMounts takes what the kernel has cached, so that no file server is asked.
func listMounts() ([]mount, error) {
	size, err := unix.Getfsstat(nil, unix.MNT_NOWAIT)
	if err != nil {
		return nil, err
	}
	stats := make([]unix.Statfs_t, size)
	if size, err = unix.Getfsstat(stats, unix.MNT_NOWAIT); err != nil {
		return nil, err
	}
	mounts := make([]mount, min(size, len(stats)))
	for i := range mounts {
		stat := &stats[i]
		m := mount{
			device: unix.ByteSliceToString(stat.Mntfromname[:]), path: unix.ByteSliceToString(stat.Mntonname[:]),
			kind: unix.ByteSliceToString(stat.Fstypename[:]), options: "rw", remote: stat.Flags&unix.MNT_LOCAL == 0,
		}
		if stat.Flags&unix.MNT_RDONLY != 0 {
			m.options = "ro"
		}
		m.virtual = m.device == m.kind || m.remote
		mounts[i] = m
	}
	return mounts, nil
}

func blockSize(stat *unix.Statfs_t) uint64 { return uint64(stat.Bsize) } //nolint:unconvert // The type differs between systems.
