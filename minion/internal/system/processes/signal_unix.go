//go:build unix

package processes

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func signalNumber(name string) syscall.Signal { return unix.SignalNum(name) }

// Signal sends a signal. It returns os.ErrProcessDone if there is no such process.
func Signal(pid int, signal syscall.Signal) error {
	err := unix.Kill(pid, signal)
	if errors.Is(err, unix.ESRCH) {
		return os.ErrProcessDone
	}
	return err
}
