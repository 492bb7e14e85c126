//go:build darwin || freebsd

package safefs

import (
	"io/fs"
	"os"
	"time"
)

func timesOf(info fs.FileInfo) (accessed, changed time.Time) {
	stat := rawStat(info)
	return time.Unix(stat.Atimespec.Unix()), time.Unix(stat.Ctimespec.Unix())
}

// copyAttributes has work to do only on Linux.
func copyAttributes(*os.File, string, fs.FileMode) error { return nil }

// KeepAttributes has work to do only on Linux.
func KeepAttributes(_, _ *os.File, _ fs.FileMode) error { return nil }

// startWriting has work to do only on Linux.
func startWriting(*os.File) {}
