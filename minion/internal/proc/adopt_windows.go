package proc

import (
	"time"

	"golang.org/x/sys/windows"
)

// bootID is not needed, since a process's time of creation tells it from those of other runs.
func bootID() string { return "" }

// processClock is not needed either: a Job Object knows its members.
func processClock() int64 { return 0 }

func (*child) lastSeen() int64 { return 0 }

// systemTime is the same for every process, and does not step.
func systemTime() time.Duration { return windows.DurationSinceBoot() }

func creationTime(process windows.Handle) int64 {
	var created, ended, kernel, user windows.Filetime
	if windows.GetProcessTimes(process, &created, &ended, &kernel, &user) != nil {
		return 0
	}
	return created.Nanoseconds()
}

// introduce gives a new process a handle to its own Job Object, which the next minion copies back.
func (c *child) introduce(process windows.Handle) {
	var theirs windows.Handle
	if c.job != 0 {
		_ = windows.DuplicateHandle(windows.CurrentProcess(), c.job, process, &theirs, 0, false, windows.DUPLICATE_SAME_ACCESS)
	}
	c.known = record{PID: c.pid, Start: creationTime(process), Handle: uint64(theirs)}
}

// identity is the second line of a child's record.
func (c *child) identity() record { return c.known }

// openRecorded returns 0 unless that very process still runs.
func openRecorded(kept record) windows.Handle {
	const access = windows.SYNCHRONIZE | windows.PROCESS_QUERY_LIMITED_INFORMATION | windows.PROCESS_DUP_HANDLE
	process, err := windows.OpenProcess(access, false, uint32(kept.PID))
	if err != nil {
		return 0
	}
	if event, _ := windows.WaitForSingleObject(process, 0); event == windows.WAIT_OBJECT_0 || kept.Start == 0 || creationTime(process) != kept.Start {
		closeHandle(process)
		return 0
	}
	return process
}

func isRunning(_ string, kept record) bool {
	process := openRecorded(kept)
	if process != 0 {
		closeHandle(process)
	}
	return process != 0
}

func adopt(_ string, kept record) *child {
	process := openRecorded(kept)
	if process == 0 {
		return nil
	}
	c := newChild()
	c.pid = kept.PID
	// Without the Job Object the command is still waited for, and a stop says that it survived.
	_ = windows.DuplicateHandle(process, windows.Handle(kept.Handle), windows.CurrentProcess(), &c.job, 0, false, windows.DUPLICATE_SAME_ACCESS)
	go c.wait(process)
	return c
}
