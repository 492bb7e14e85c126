package proc

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"brine/minion/internal/system/procfs"
)

// clockTick is the unit of times in /proc, in nanoseconds.
const clockTick = int64(time.Second) / procfs.TicksPerSecond

// processClock reads the clock that process start times are on.
func processClock() int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &now) // Every kernel that runs Go has it.
	return now.Nano() / clockTick
}

// systemTime is the same for every process, and does not step.
func systemTime() time.Duration { return time.Duration(processClock() * clockTick) }

// bootID tells this run of the system from others, in which the same pids had the same start times.
var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
})

func processTable() ([]process, error) {
	// The pids in another namespace's /proc would name the wrong processes.
	if self, _ := os.Readlink("/proc/self"); self != strconv.Itoa(os.Getpid()) {
		return nil, errors.New("cannot list processes: /proc is not mounted for this PID namespace")
	}
	pids, err := procfs.PIDs()
	if err != nil {
		return nil, fmt.Errorf("cannot list processes: %w", err)
	}
	var table []process
	for _, pid := range pids {
		if p, err := readProcess(pid); err == nil {
			table = append(table, p)
		}
	}
	return table, nil
}

func readProcess(pid int) (process, error) {
	stat, err := procfs.ReadStat(pid)
	if err != nil {
		return process{}, err
	}
	return process{
		pid: pid, parent: stat.Parent, group: stat.Group, session: stat.Session, startedAt: stat.Started,
		// A process whose first thread has ended shows as a zombie while it runs on.
		zombie: (stat.State == "Z" || stat.State == "X") && stat.Threads <= 1,
	}, nil
}

func markerOf(pid int) string {
	environ, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	if marker := markerIn(environ); marker != "" {
		return marker
	}
	return limitMarkOf(pid)
}

// signal takes hold of the process before it checks that it is the right one,
// so that a reused pid is never hit.
func (p process) signal(signal syscall.Signal) error {
	fd, err := unix.PidfdOpen(p.pid, 0)
	if err != nil {
		return p.signalByPID(signal)
	}
	defer unix.Close(fd)
	if !p.alive() {
		return syscall.ESRCH
	}
	return unix.PidfdSendSignal(fd, signal, nil, 0)
}
