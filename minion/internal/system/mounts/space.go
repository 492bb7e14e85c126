package mounts

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// headStart is how long one file system is waited for before the next is
	// asked too. Healthy ones then need only one thread, and dead ones time out together.
	headStart = 10 * time.Millisecond
)

// ErrNoAnswer is the error of a file system that took too long.
var ErrNoAnswer = errors.New("the file system does not answer")

// Space is how full a file system is: in bytes, and in inodes.
type Space struct {
	Total, Used, Available uint64
	Inodes, FreeInodes     uint64
}

// Reading is the answer of one file system.
type Reading struct {
	Space
	Err error
}

type request struct {
	done chan struct{}
	Reading
}

func (t *Table) ask(path string) *request {
	r := &request{done: make(chan struct{})}
	if earlier, found := t.open.LoadOrStore(path, r); found {
		return earlier.(*request)
	}
	go func() {
		r.Space, r.Err = t.Read(path)
		t.open.Delete(path)
		close(r.done)
	}()
	return r
}

func (r *request) wait(ctx context.Context, most time.Duration) bool {
	select {
	case <-r.done:
		return true
	default:
	}
	select {
	case <-r.done:
		return true
	case <-ctx.Done():
	case <-time.After(most):
	}
	return false
}

// Measure returns a reading for each path.
func (t *Table) Measure(ctx context.Context, paths []string) ([]Reading, error) {
	requests := make([]*request, len(paths))
	for i, path := range paths {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		requests[i] = t.ask(path)
		requests[i].wait(ctx, headStart)
	}
	deadline := time.Now().Add(t.Timeout)
	readings := make([]Reading, len(paths))
	for i, r := range requests {
		if r.wait(ctx, time.Until(deadline)) {
			readings[i] = r.Reading
		} else {
			readings[i].Err = fmt.Errorf("%s: %w within %s", paths[i], ErrNoAnswer, t.Timeout)
		}
	}
	return readings, ctx.Err()
}
