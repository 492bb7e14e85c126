package proc

import (
	"os"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"brine/minion/internal/system/procfs"
)

const descriptorFolder = "/proc/self/fd"

func bytesToRead(fd int) int64 {
	count, _ := unix.IoctlGetUint32(fd, unix.TIOCINQ)
	return int64(count)
}

// ignoredSignals has a bit for each, and knows of the terminal's stop signals,
// which signal.Ignored does not.
func ignoredSignals() uint64 {
	status, _ := os.ReadFile("/proc/self/status")
	mask, _ := strconv.ParseUint(procfs.Value(string(status), "SigIgn:"), 16, 64)
	return mask
}

// forkExec keeps from the child any signal mask that the minion started with.
func forkExec(path string, argv []string, attributes *syscall.ProcAttr) (int, error) {
	var none, blocked unix.Sigset_t
	if unix.PthreadSigmask(unix.SIG_BLOCK, nil, &blocked) == nil && blocked != none {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		_ = unix.PthreadSigmask(unix.SIG_SETMASK, &none, nil)
		defer func() { _ = unix.PthreadSigmask(unix.SIG_SETMASK, &blocked, nil) }()
	}
	return syscall.ForkExec(path, argv, attributes)
}
