package proc

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// signalledStatus plus a signal is the exit status of a process that we end.
const signalledStatus = 128

// tracking is the Job Object that holds a child and its descendants.
type tracking struct {
	mu sync.Mutex
	// job is 0 for a detached child, and once tracking has ended.
	job windows.Handle
	// endedBy is the signal in whose name the job was first terminated.
	endedBy syscall.Signal
	// known is what the next minion finds the child by.
	known record
}

// newJobObject makes a job that its processes outlive. One that asks to leave
// it may, since installers that do so would otherwise fail to start.
func newJobObject() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK
	var pinned runtime.Pinner
	pinned.Pin(&limits)
	defer pinned.Unpin()
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		closeHandle(job)
		return 0, err
	}
	return job, nil
}

func (c *child) untrack() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.job != 0 {
		closeHandle(c.job)
		c.job = 0
	}
}

func (c *child) terminate(signal syscall.Signal) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.job == 0 {
		return nil
	}
	if c.endedBy == 0 {
		c.endedBy = signal
	}
	return windows.TerminateJobObject(c.job, signalledStatus+uint32(c.endedBy))
}

func (c *child) killBlindly() { _ = c.terminate(syscall.SIGKILL) }

// setStatus reports a process that we ended as Unix would.
func (c *child) setStatus(status uint32) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.exitCode = int(int32(status))
	if c.endedBy != 0 && status == signalledStatus+uint32(c.endedBy) {
		c.exitCode, c.signal = -int(c.endedBy), c.endedBy
	}
}

// jobAccounting is JOBOBJECT_BASIC_ACCOUNTING_INFORMATION.
type jobAccounting struct {
	_               [4]int64
	_, _            uint32
	activeProcesses uint32
	_               uint32
}

func (c *child) populated() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	var accounting jobAccounting
	var pinned runtime.Pinner
	pinned.Pin(&accounting)
	defer pinned.Unpin()
	err := windows.QueryInformationJobObject(c.job, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(&accounting)), uint32(unsafe.Sizeof(accounting)), nil)
	return c.job != 0 && err == nil && accounting.activeProcesses > 0
}

// sweep ends the Job Objects of some children. Windows has no signal that asks
// a process to end, so there is no grace.
type sweep struct {
	children []*child
}

func newSweep(children []*child) *sweep { return &sweep{children} }

func (s *sweep) signal(signal syscall.Signal) error {
	if !slices.Contains([]syscall.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGKILL, syscall.SIGTERM}, signal) {
		return fmt.Errorf("signal %d has no meaning on Windows; 2, 3, 9 and 15 end a job's processes", int(signal))
	}
	var failure error
	for _, c := range s.children {
		failure = errors.Join(failure, c.terminate(signal))
	}
	return failure
}

func (s *sweep) end(signal syscall.Signal) {
	if s.signal(signal) != nil {
		s.kill()
	}
}

func (s *sweep) kill() bool {
	_ = s.signal(syscall.SIGKILL) // What cannot be killed shows as a survivor.
	return s.gone()
}

func (s *sweep) gone() bool {
	return !slices.ContainsFunc(s.children, func(c *child) bool { return c.running() || c.populated() })
}
