//go:build unix

package host

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"

	"github.com/shirou/gopsutil/v4/load"
	"golang.org/x/sys/unix"
)

func loadAverages(ctx context.Context) ([3]float64, error) {
	loads, err := load.AvgWithContext(ctx)
	if err != nil {
		return [3]float64{}, err
	}
	return [3]float64{loads.Load1, loads.Load5, loads.Load15}, nil
}

//nolint:unconvert // The types differ between systems.
func readSpace(path string) (space, error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(path, &stat); err != nil {
		return space{}, &fs.PathError{Op: "statfs", Path: path, Err: err}
	}
	size := blockSize(&stat)
	return space{
		total: stat.Blocks * size, used: (stat.Blocks - min(stat.Bfree, stat.Blocks)) * size,
		available: uint64(max(stat.Bavail, 0)) * size,
		inodes:    stat.Files, freeInodes: min(uint64(max(stat.Ffree, 0)), stat.Files),
	}, nil
}

func signalNumber(name string) syscall.Signal { return unix.SignalNum(name) }

func signalProcess(pid int, signal syscall.Signal) error {
	err := unix.Kill(pid, signal)
	if errors.Is(err, unix.ESRCH) {
		return os.ErrProcessDone
	}
	return err
}
