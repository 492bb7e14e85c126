//go:build unix

package proc

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"
)

// adoptedPoll is how often the minion looks whether a process that is not its child has ended.
const adoptedPoll = 100 * time.Millisecond

// adopted is the first process of a command that an earlier minion started. Its pid may be
// reused as soon as it ends, so it is trusted only together with its start time.
type adopted struct {
	process
	// seen is the last moment, on the processClock, when it was known to be there.
	seen atomic.Int64
}

func (a *adopted) stillThere() bool {
	now := processClock()
	if !a.alive() {
		return false
	}
	a.seen.Store(now)
	return true
}

// identity is the second line of a child's record.
func (c *child) identity() record {
	// One that has ended already gets a start time that no process has.
	found, _ := readProcess(c.pid)
	return record{PID: c.pid, Start: cmp.Or(found.startedAt, -1)}
}

// firstProcess goes by the marker if the minion died between the fork and the note of its pid.
func firstProcess(marker string, kept record) process {
	if kept.PID != 0 {
		return process{pid: kept.PID, startedAt: kept.Start}
	}
	table, _ := processTable()
	table = slices.DeleteFunc(table, func(p process) bool {
		return p.session != p.pid || p.startedAt < kept.Since || !isMarked(markerOf(p.pid), marker)
	})
	if len(table) == 0 {
		return process{}
	}
	return slices.MinFunc(table, func(a, b process) int {
		return cmp.Or(cmp.Compare(a.startedAt, b.startedAt), cmp.Compare(a.pid, b.pid))
	})
}

func isMarked(found, marker string) bool { return found == marker || found == limitMark(marker) }

func isRunning(marker string, kept record) bool {
	first := firstProcess(marker, kept)
	return first.pid > 0 && first.alive()
}

func adopt(marker string, kept record) *child {
	first := &adopted{process: firstProcess(marker, kept)}
	first.seen.Store(kept.Seen)
	if first.pid <= 0 || !first.stillThere() && kept.Stopping == Finished {
		return nil
	}
	c := newChild()
	c.pid, c.exitCode = first.pid, NoExitCode
	c.tracking = tracking{marker: marker, cgroup: oldCgroup(marker), startedAt: kept.Since, adopted: first}
	go func() {
		defer close(c.exited)
		for first.stillThere() {
			time.Sleep(adoptedPoll)
		}
	}()
	return c
}

// sessionOursUntil returns the last moment when the child's pid, as the id of a session, was sure
// to be the tree's. For one that runs, that is now. The caller holds the reaper's gate.
func (c *child) sessionOursUntil() int64 {
	switch {
	case c.adopted != nil:
		c.adopted.stillThere()
		return c.adopted.seen.Load()
	case c.running():
		return processClock()
	default:
		return c.reapedAt
	}
}

// lastSeen is for the line of a record that says that a stop has begun.
func (c *child) lastSeen() int64 {
	reaper.gate.RLock()
	defer reaper.gate.RUnlock()
	return c.sessionOursUntil()
}
