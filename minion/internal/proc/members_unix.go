//go:build unix

package proc

import (
	"bytes"
	"math"
	"os"
)

// process is a row of the system's process table.
type process struct {
	pid, parent, group, session int
	// startedAt is on the processClock. With pid, it names a process for ever.
	startedAt int64
	zombie    bool
}

// lineage is the evidence by which processes are known to be a tree's.
type lineage struct {
	// known holds the start time of each process that was once found, so that
	// it stays a member when its parent dies.
	known map[int]int64
	// sessions holds, for each child's session, the last moment when its id
	// was sure to be ours. A later process there may be a stranger's.
	sessions map[int]int64
	inCgroup map[int]bool
	markers  map[string]bool
	// since is when the first child started. Nothing older can be a member.
	since int64
}

// lineageOf must be called after the table is read: a child that is still
// running then held its pid all the while.
func lineageOf(children []*child, known map[int]int64) lineage {
	l := lineage{known: known, sessions: map[int]int64{}, inCgroup: map[int]bool{}, markers: map[string]bool{}, since: math.MaxInt64}
	reaper.gate.RLock()
	for _, c := range children {
		l.sessions[c.pid] = math.MaxInt64
		if c.adopted != nil || !c.running() {
			l.sessions[c.pid] = c.sessionOursUntil()
		}
	}
	reaper.gate.RUnlock()
	for _, c := range children {
		l.markers[c.marker], l.markers[limitMark(c.marker)] = true, true
		l.since = min(l.since, c.startedAt)
		for _, pid := range c.cgroup.pids() {
			l.inCgroup[pid] = true
		}
	}
	return l
}

// members picks the tree's processes from the table.
func (l lineage) members(table []process, markerOf func(pid int) string) []process {
	byParent, bySession := map[int][]process{}, map[int][]process{}
	for _, p := range table {
		byParent[p.parent] = append(byParent[p.parent], p)
		bySession[p.session] = append(bySession[p.session], p)
	}

	var members []process
	taken := map[int]bool{0: true, 1: true, os.Getpid(): true}
	// A session goes only with proof that it began inside the tree. A marker is
	// no such proof: at(1) carries the environment into its daemon's session.
	take := func(queue ...process) {
		for ; len(queue) > 0; queue = queue[1:] {
			p := queue[0]
			if taken[p.pid] {
				continue
			}
			taken[p.pid] = true
			members = append(members, p)
			queue = append(queue, byParent[p.pid]...)
			if _, ours := l.sessions[p.session]; ours || p.session == p.pid {
				queue = append(queue, bySession[p.session]...)
				delete(bySession, p.session)
			}
		}
	}

	for _, p := range table {
		startedAt, known := l.known[p.pid]
		oursUntil, inSession := l.sessions[p.session]
		if known && startedAt == p.startedAt || inSession && p.startedAt <= oursUntil || l.inCgroup[p.pid] {
			take(p)
		}
	}
	for _, p := range table {
		if !taken[p.pid] && !p.zombie && p.startedAt >= l.since && l.markers[markerOf(p.pid)] {
			take(p)
		}
	}
	return members
}

// markerIn finds the marker among strings that end in NUL.
func markerIn(environ []byte) string {
	for entry := range bytes.SplitSeq(environ, []byte{0}) {
		if marker, found := bytes.CutPrefix(entry, []byte(markerVariable+"=")); found {
			return string(marker)
		}
	}
	return ""
}
