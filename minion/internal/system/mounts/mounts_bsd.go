//go:build darwin || freebsd

package mounts

import (
	"golang.org/x/sys/unix"
)

// listMounts takes what the kernel has cached, so that no file server is asked. Package mountinfo would wait
// for each of them.
func listMounts() ([]Mount, error) {
	size, err := unix.Getfsstat(nil, unix.MNT_NOWAIT)
	if err != nil {
		return nil, err
	}
	stats := make([]unix.Statfs_t, size)
	if size, err = unix.Getfsstat(stats, unix.MNT_NOWAIT); err != nil {
		return nil, err
	}
	mounts := make([]Mount, min(size, len(stats)))
	for i := range mounts {
		stat := &stats[i]
		m := Mount{
			Device: unix.ByteSliceToString(stat.Mntfromname[:]), Path: unix.ByteSliceToString(stat.Mntonname[:]),
			Kind: unix.ByteSliceToString(stat.Fstypename[:]), Options: "rw", Remote: stat.Flags&unix.MNT_LOCAL == 0,
		}
		if stat.Flags&unix.MNT_RDONLY != 0 {
			m.Options = "ro"
		}
		m.Virtual = m.Device == m.Kind || m.Remote
		mounts[i] = m
	}
	return mounts, nil
}

//nolint:unconvert // The type differs between systems.
func blockSize(stat *unix.Statfs_t) uint64 { return uint64(stat.Bsize) }
