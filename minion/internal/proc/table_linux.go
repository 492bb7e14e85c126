package proc

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// clockTick is the unit of times in /proc, in nanoseconds, on every
// architecture that Go supports.
const clockTick = 10_000_000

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
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil, fmt.Errorf("cannot list processes: %w", err)
	}
	var table []process
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, err := readProcess(pid); err == nil {
				table = append(table, p)
			}
		}
	}
	return table, nil
}

func readProcess(pid int) (process, error) {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return process{}, err
	}
	return parseStat(pid, stat)
}

// parseStat reads /proc/PID/stat. The name in it may hold any character, so the
// fields are counted from its closing bracket.
func parseStat(pid int, stat []byte) (process, error) {
	const state, parent, group, session, threads, startTime = 0, 1, 2, 3, 17, 19
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= startTime {
		return process{}, fmt.Errorf("the status of process %d lacks fields", pid)
	}
	var failure error
	number := func(field int) int64 {
		n, err := strconv.ParseInt(fields[field], 10, 64)
		failure = errors.Join(failure, err)
		return n
	}
	p := process{
		pid: pid, parent: int(number(parent)), group: int(number(group)), session: int(number(session)),
		startedAt: number(startTime),
		// A process whose first thread has ended shows as a zombie while it runs on.
		zombie: (fields[state] == "Z" || fields[state] == "X") && number(threads) <= 1,
	}
	return p, failure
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
