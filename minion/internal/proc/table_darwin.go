package proc

import (
	"fmt"

	"golang.org/x/sys/unix"
)

const descriptorFolder = "/dev/fd"

func processTable() ([]process, error) {
	rows, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	if err != nil {
		return nil, fmt.Errorf("cannot list processes: %w", err)
	}
	table := make([]process, len(rows))
	for i := range rows {
		table[i] = processFrom(&rows[i])
	}
	return table, nil
}

func readProcess(pid int) (process, error) {
	row, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}, err
	}
	return processFrom(row), nil
}

func processFrom(row *unix.KinfoProc) process {
	pid := int(row.Proc.P_pid)
	session, _ := unix.Getsid(pid) // One that has just ended is in no session.
	return process{
		pid: pid, parent: int(row.Eproc.Ppid), group: int(row.Eproc.Pgid), session: session,
		startedAt: row.Proc.P_starttime.Nano() / 1000,
		zombie:    row.Proc.P_stat == zombieState,
	}
}

func markerOf(pid int) string {
	argumentsAndEnviron, _ := unix.SysctlRaw("kern.procargs2", pid)
	return markerIn(argumentsAndEnviron)
}
