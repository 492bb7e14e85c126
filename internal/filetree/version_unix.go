//go:build unix

package filetree

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

func versionOf(file *os.File) (version, error) {
	var stat unix.Stat_t
	err := unix.Fstat(int(file.Fd()), &stat)
	return version{
		size: stat.Size, modified: stat.Mtim.Nano(), changed: stat.Ctim.Nano(),
		device: uint64(stat.Dev), inode: stat.Ino, mode: fs.FileMode(stat.Mode).Perm(), //nolint:unconvert // The types differ between systems.
	}, err
}
