//go:build unix

package safepath

import (
	"io/fs"
	"syscall"
)

// OwnerOf returns a file's owner.
func OwnerOf(info fs.FileInfo) Owner {
	stat := info.Sys().(*syscall.Stat_t)
	return Owner{int(stat.Uid), int(stat.Gid)}
}

// NodeOf returns what a file's hard links share.
func NodeOf(info fs.FileInfo) Node {
	stat := info.Sys().(*syscall.Stat_t)
	return Node{uint64(stat.Dev), stat.Ino, uint64(stat.Nlink)} //nolint:unconvert // The types differ between systems.
}
