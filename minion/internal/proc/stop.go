package proc

import (
	"sync"
	"syscall"
	"time"
)

const (
	// killWait is how long killed processes get to vanish before the job goes
	// on without them.
	killWait = 2 * time.Second

	// A stop looks whether processes are gone at these doubling intervals.
	firstPoll = time.Millisecond
	lastPoll  = 50 * time.Millisecond
)

// stop is one round of signal, grace and kill, over one child or several.
type stop struct {
	reason Ending
	// endGrace may be called any number of times.
	endGrace  func()
	graceOver chan struct{}
	// survivors is set before the children's stopped channels are closed.
	survivors bool
}

// stopChildren stops the children and their descendants, and waits for that.
// A child that is already being stopped is not signalled twice.
func (t *Tree) stopChildren(children []*child, first syscall.Signal, reason Ending) {
	own := &stop{reason: reason, graceOver: make(chan struct{})}
	own.endGrace = sync.OnceFunc(func() { close(own.graceOver) })
	var claimed []*child
	for _, child := range children {
		if child.stop.CompareAndSwap(nil, own) {
			claimed = append(claimed, child)
			child.record.add(record{Stopping: reason, Seen: child.lastSeen()})
		}
		if first == syscall.SIGKILL {
			child.stop.Load().endGrace()
		}
	}
	if len(claimed) > 0 {
		own.run(claimed, first, t.runner.grace)
		if own.survivors {
			t.runner.log.Warn().Str("job", t.name).
				Msg("a process of the job did not die when killed; it may be waiting for a disk or a file server")
		}
		for _, child := range claimed {
			close(child.stopped)
		}
	}
	for _, child := range children {
		<-child.stopped
	}
}

func (s *stop) run(children []*child, first syscall.Signal, grace time.Duration) {
	defer time.AfterFunc(grace, s.endGrace).Stop()
	gone, givenUp := make(chan struct{}), make(chan struct{})
	defer close(givenUp)

	// Merely looking at a stuck process can block, so the sweep runs apart.
	go func() {
		sweep := newSweep(children)
		sweep.end(first)
		if poll(s.graceOver, sweep.gone) || poll(givenUp, sweep.kill) {
			close(gone)
		}
	}()

	select {
	case <-gone:
		return
	case <-s.graceOver:
	}
	select {
	case <-gone:
	case <-time.After(killWait):
		s.survivors = true
		for _, child := range children {
			child.killBlindly()
		}
	}
}

// poll reports whether the condition came true before until was closed.
func poll(until <-chan struct{}, condition func() bool) bool {
	for pause := firstPoll; !condition(); pause = min(2*pause, lastPoll) {
		select {
		case <-until:
			return false
		case <-time.After(pause):
		}
	}
	return true
}
