//go:build unix

package mounts

import (
	"io/fs"

	"golang.org/x/sys/unix"
)

//nolint:unconvert // The types differ between systems.
func readSpace(path string) (Space, error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(path, &stat); err != nil {
		return Space{}, &fs.PathError{Op: "statfs", Path: path, Err: err}
	}
	size := blockSize(&stat)
	return Space{
		Total: stat.Blocks * size, Used: (stat.Blocks - min(stat.Bfree, stat.Blocks)) * size,
		Available: uint64(max(stat.Bavail, 0)) * size,
		Inodes:    stat.Files, FreeInodes: min(uint64(max(stat.Ffree, 0)), stat.Files),
	}, nil
}
