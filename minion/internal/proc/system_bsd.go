//go:build freebsd || darwin

package proc

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// fionread is the ioctl that counts the bytes in a pipe.
	fionread = 0x4004667f
	// zombieState is SZOMB.
	zombieState = 5
)

func bytesToRead(fd int) int64 {
	count, _ := unix.IoctlGetInt(fd, fionread)
	return int64(count)
}

// processClock reads the clock that process start times are on.
func processClock() int64 { return time.Now().UnixMicro() }

// systemTime is the same for every process.
func systemTime() time.Duration { return time.Duration(time.Now().UnixNano()) }

// bootID is not needed, since start times are dates here.
func bootID() string { return "" }

// A command has no second mark here.
func limitMark(marker string) string { return marker }
func markNextFork(string) func()     { return func() {} }

func (p process) signal(signal syscall.Signal) error { return p.signalByPID(signal) }

// ignoredSignals adds nothing here to what signal.Ignored knows.
func ignoredSignals() uint64 { return 0 }

func forkExec(path string, argv []string, attributes *syscall.ProcAttr) (int, error) {
	return syscall.ForkExec(path, argv, attributes)
}

func (*Runner) forkTracked(c *child, path string, argv []string, attributes *syscall.ProcAttr) error {
	return forkChild(c, path, argv, attributes)
}

// cgroup is always empty, as only Linux has them.
type cgroup string

func (cgroup) pids() []int     { return nil }
func (cgroup) populated() bool { return false }
func (cgroup) kill()           {}
func (cgroup) release()        {}
func oldCgroup(string) cgroup  { return "" }
func removeOldCgroups()        {}
