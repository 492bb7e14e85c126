package host

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

const (
	// spaceTimeout is how long a file system has to say how full it is.
	spaceTimeout = 3 * time.Second
	// headStart is how long one file system is waited for before the next is
	// asked too. Healthy ones so share one thread, and dead ones one time-out.
	headStart = 10 * time.Millisecond
)

var errNoAnswer = errors.New("the file system does not answer")

type mount struct {
	device, path, kind, options string
	// virtual says that no local disk is behind it.
	virtual, remote bool
}

// space is in bytes, but for the inodes.
type space struct {
	total, used, available uint64
	inodes, freeInodes     uint64
}

// reading is the answer of one file system.
type reading struct {
	space
	err error
}

// gauge measures file systems. A question to a dead file server cannot be taken
// back and holds a thread, so later jobs join it instead of asking again.
type gauge struct {
	read    func(path string) (space, error)
	timeout time.Duration

	open sync.Map // of path to *question
}

type question struct {
	done chan struct{}
	reading
}

func (g *gauge) ask(path string) *question {
	q := &question{done: make(chan struct{})}
	if earlier, found := g.open.LoadOrStore(path, q); found {
		return earlier.(*question)
	}
	go func() {
		q.space, q.err = g.read(path)
		g.open.Delete(path)
		close(q.done)
	}()
	return q
}

func (q *question) wait(ctx context.Context, most time.Duration) bool {
	select {
	case <-q.done:
		return true
	default:
	}
	select {
	case <-q.done:
		return true
	case <-ctx.Done():
	case <-time.After(most):
	}
	return false
}

// measure returns a reading for each path.
func (g *gauge) measure(ctx context.Context, paths []string) ([]reading, error) {
	questions := make([]*question, len(paths))
	for i, path := range paths {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		questions[i] = g.ask(path)
		questions[i].wait(ctx, headStart)
	}
	deadline := time.Now().Add(g.timeout)
	readings := make([]reading, len(paths))
	for i, q := range questions {
		if q.wait(ctx, time.Until(deadline)) {
			readings[i] = q.reading
		} else {
			readings[i].err = fmt.Errorf("%s: %w within %s", paths[i], errNoAnswer, g.timeout)
		}
	}
	return readings, ctx.Err()
}
