//go:build unix

package proc

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"syscall"
)

// maxFreezeRounds bounds the chase after processes that fork as they are found.
const maxFreezeRounds = 32

// sweep finds and signals the descendants of some children.
type sweep struct {
	children []*child
	known    map[int]int64
	// living holds the members that the last look found.
	living []process
}

func newSweep(children []*child) *sweep {
	return &sweep{children: children, known: map[int]int64{}}
}

// look reads the process table, and returns the members that are new to it.
func (s *sweep) look() (found []process, err error) {
	table, err := processTable()
	s.living = nil
	for _, p := range lineageOf(s.children, s.known).members(table, markerOf) {
		if p.zombie {
			continue
		}
		s.living = append(s.living, p)
		if startedAt, seen := s.known[p.pid]; !seen || startedAt != p.startedAt {
			s.known[p.pid] = p.startedAt
			found = append(found, p)
		}
	}
	return found, err
}

// send signals each living member once. The children's own process groups are
// signalled whole, which no fork can slip past and which needs no table.
func (s *sweep) send(signal syscall.Signal) error {
	var failure error
	reached := map[int]bool{}
	for _, c := range s.children {
		reached[c.pid] = c.signalGroup(signal)
	}
	for _, p := range s.living {
		if reached[p.group] {
			continue
		}
		if err := p.signal(signal); err != nil && !errors.Is(err, syscall.ESRCH) {
			failure = fmt.Errorf("cannot send signal %d to process %d: %w", int(signal), p.pid, err)
		}
	}
	return failure
}

func (s *sweep) signal(signal syscall.Signal) error {
	if signal == syscall.SIGKILL {
		s.freeze()
		return s.send(signal)
	}
	_, err := s.look()
	return errors.Join(s.send(signal), err)
}

// freeze stops every member. Otherwise one could fork between the look and the
// signal, and by dying take away the only link to its new child.
func (s *sweep) freeze() {
	for _, c := range s.children {
		c.signalGroup(syscall.SIGSTOP)
	}
	for round := range maxFreezeRounds {
		found, _ := s.look()
		if round == 0 {
			found = s.living
		}
		if len(found) == 0 {
			return
		}
		for _, p := range found {
			_ = p.signal(syscall.SIGSTOP) // What cannot be stopped shows as a survivor.
		}
	}
}

// end asks every member to end, and wakes it so that it can.
func (s *sweep) end(signal syscall.Signal) {
	s.freeze()
	_ = s.send(signal)
	// The youngest wake first, or a shell would see that its child had stopped.
	slices.SortFunc(s.living, func(a, b process) int {
		return cmp.Or(cmp.Compare(b.startedAt, a.startedAt), cmp.Compare(b.pid, a.pid))
	})
	for _, p := range s.living {
		_ = p.signal(syscall.SIGCONT)
	}
	for _, c := range s.children {
		c.signalGroup(syscall.SIGCONT)
	}
}

// kill kills every member, and reports whether all are gone.
func (s *sweep) kill() bool {
	s.freeze()
	for _, c := range s.children {
		c.cgroup.kill()
	}
	_ = s.send(syscall.SIGKILL)
	return s.gone()
}

// gone reads the whole table only once all the members that it knows are dead.
func (s *sweep) gone() bool {
	if slices.ContainsFunc(s.children, (*child).running) || slices.ContainsFunc(s.living, process.alive) {
		return false
	}
	_, _ = s.look()
	return len(s.living) == 0 && !slices.ContainsFunc(s.children, func(c *child) bool { return c.cgroup.populated() })
}

// alive reports whether this very process still runs, and not one with its pid.
func (p process) alive() bool {
	now, err := readProcess(p.pid)
	return err == nil && now.startedAt == p.startedAt && !now.zombie
}

// signalByPID leaves only an instant for the pid to be reused.
func (p process) signalByPID(signal syscall.Signal) error {
	if !p.alive() {
		return syscall.ESRCH
	}
	return syscall.Kill(p.pid, signal)
}
