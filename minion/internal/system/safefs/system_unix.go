//go:build unix

package safefs

import (
	"io/fs"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	defaultLineEnding = "\n"
	errOtherDevice    = syscall.EXDEV
	// errInUse is how a rename over a bind-mounted file fails.
	errInUse = syscall.EBUSY
)

func rawStat(info fs.FileInfo) *syscall.Stat_t { return info.Sys().(*syscall.Stat_t) }

// IDsOf returns a file's owner.
func IDsOf(info fs.FileInfo) IDs { return IDs{int(rawStat(info).Uid), int(rawStat(info).Gid)} }

// NodeOf returns what a file's hard links share.
func NodeOf(info fs.FileInfo) Node {
	stat := rawStat(info)
	return Node{uint64(stat.Dev), stat.Ino, uint64(stat.Nlink)} //nolint:unconvert // The types differ between systems.
}

func ownerOf(_ string, info fs.FileInfo) (Owner, error) { return unixOwner(info), nil }

func unixOwner(info fs.FileInfo) Owner {
	stat := rawStat(info)
	return Owner{strconv.FormatUint(uint64(stat.Uid), 10), strconv.FormatUint(uint64(stat.Gid), 10)}
}

// Chown changes the owner of what path leads to, or of a link that leads nowhere.
func Chown(path string, owner Owner) error {
	uid, gid := owner.numbers()
	if _, err := os.Stat(path); err != nil {
		return os.Lchown(path, uid, gid)
	}
	return os.Chown(path, uid, gid)
}

// copyOwner gives an open file the owner of another.
func copyOwner(to *os.File, _ string, from fs.FileInfo) error {
	return to.Chown(int(rawStat(from).Uid), int(rawStat(from).Gid))
}

// copyLinkOwner is copyOwner for a path, which it does not follow.
func copyLinkOwner(to string, from fs.FileInfo) error {
	return os.Lchown(to, int(rawStat(from).Uid), int(rawStat(from).Gid))
}

func mayAccess(path string, mode byte) error {
	return unix.Access(path, map[byte]uint32{'f': unix.F_OK, 'r': unix.R_OK, 'w': unix.W_OK, 'x': unix.X_OK}[mode])
}
