//go:build unix

package proc

import (
	"errors"
	"os"
	"os/signal"
	"sync"
	"syscall"
)

// reaper collects exit statuses on SIGCHLD, so a waiting child costs no thread.
// Children belong to the process and not to a Runner, so there is only one.
var reaper struct {
	listening sync.Once
	// gate is held for writing while statuses are collected. Whoever holds it
	// for reading can fork and register a child before its status is taken,
	// and can signal a running child with no fear that its pid was reused.
	gate       sync.RWMutex
	everything bool

	// mu orders the holders of gate for reading.
	mu       sync.Mutex
	children map[int]*child
}

// StartReaper makes this process collect children that it did not start: the
// orphans that come to PID 1, and those from before a re-execution. Without
// it, the package waits only for its own. It rules out os/exec.
func StartReaper() {
	listenForChildren()
	reaper.gate.Lock()
	reaper.everything = true
	reaper.gate.Unlock()
	reap()
	removeOldCgroups()
}

// RunHelper runs a helper process if the arguments ask for one. Only Windows
// has any.
func RunHelper([]string) (exitCode int, handled bool) { return 0, false }

func listenForChildren() {
	reaper.listening.Do(func() {
		reaper.children = make(map[int]*child)
		closeDescriptorsOnExec()
		catchIgnoredSignals(ignoredSignals())
		exits := make(chan os.Signal, 1)
		signal.Notify(exits, syscall.SIGCHLD)
		go func() {
			for range exits {
				reap()
			}
		}()
	})
}

// forkChild starts the process and registers it with the reaper.
func forkChild(c *child, path string, argv []string, attributes *syscall.ProcAttr) (err error) {
	listenForChildren()
	catchIgnoredSignals(0) // The minion may have come to ignore one since.
	reaper.gate.RLock()
	defer reaper.gate.RUnlock()
	unmark := markNextFork(c.marker)
	c.pid, err = forkExec(path, argv, attributes)
	if unmark(); err != nil {
		return err
	}
	reaper.mu.Lock()
	defer reaper.mu.Unlock()
	reaper.children[c.pid] = c
	return nil
}

func reap() {
	reaper.gate.Lock()
	defer reaper.gate.Unlock()
	if reaper.everything {
		for reapOne(-1) {
		}
		return
	}
	for pid := range reaper.children {
		reapOne(pid)
	}
}

// reapOne collects the status of the given child, or of any for -1.
func reapOne(which int) (reaped bool) {
	var status syscall.WaitStatus
	pid, err := syscall.Wait4(which, &status, syscall.WNOHANG, nil)
	for errors.Is(err, syscall.EINTR) {
		pid, err = syscall.Wait4(which, &status, syscall.WNOHANG, nil)
	}
	if pid <= 0 {
		return false
	}
	// A child that asks to be traced reports its stops as well.
	if c := reaper.children[pid]; c != nil && !status.Stopped() {
		delete(reaper.children, pid)
		c.exitCode, c.reapedAt = status.ExitStatus(), processClock()
		if status.Signaled() {
			c.exitCode, c.signal = -int(status.Signal()), status.Signal()
		}
		close(c.exited)
	}
	return true
}

// signalGroup signals the child's process group, if the child still runs and
// so vouches for the number. Only a child of this very process does.
func (c *child) signalGroup(signal syscall.Signal) (sent bool) {
	reaper.gate.RLock()
	defer reaper.gate.RUnlock()
	return c.adopted == nil && c.running() && syscall.Kill(-c.pid, signal) == nil
}
