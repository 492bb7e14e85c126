package proc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"syscall"

	gopsutil "github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

// descriptorFolder is empty because /dev/fd lists only the first three here.
const descriptorFolder = ""

// maxTableReads bounds the tries at a table that outgrows its buffer.
const maxTableReads = 10

func processTable() ([]process, error) {
	rows, err := unix.SysctlRaw("kern.proc.proc", 0)
	for try := 1; errors.Is(err, syscall.ENOMEM) && try < maxTableReads; try++ {
		rows, err = unix.SysctlRaw("kern.proc.proc", 0)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot list processes: %w", err)
	}
	return parseRows(rows)
}

func readProcess(pid int) (process, error) {
	rows, err := unix.SysctlRaw("kern.proc.pid", pid)
	if err != nil {
		return process{}, err
	}
	table, err := parseRows(rows)
	if len(table) == 0 {
		return process{}, errors.Join(syscall.ESRCH, err)
	}
	return table[0], nil
}

func parseRows(rows []byte) (table []process, err error) {
	for len(rows) > 0 {
		var row gopsutil.KinfoProc
		if _, err := binary.Decode(rows, binary.NativeEndian, &row); err != nil || row.Structsize <= 0 || int(row.Structsize) > len(rows) {
			return nil, errors.New("cannot list processes: the kernel's table has an unknown layout")
		}
		rows = rows[row.Structsize:]
		table = append(table, process{
			pid: int(row.Pid), parent: int(row.Ppid), group: int(row.Pgid), session: int(row.Sid),
			startedAt: int64(row.Start.Sec)*1_000_000 + int64(row.Start.Usec), //nolint:unconvert // They are narrower on 32-bit systems.
			zombie:    row.Stat == zombieState,
		})
	}
	return table, nil
}

func markerOf(pid int) string {
	environ, _ := unix.SysctlRaw("kern.proc.env", pid)
	return markerIn(environ)
}
