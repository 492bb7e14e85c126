// Package proc starts and waits for every child of the minion.
//
// Each job has a Tree, which runs its commands and can find and stop all that
// they started. A command ends when its own process ends: if a daemon still
// holds its output, the pipe goes to a drain, a small process that discards
// what the daemon writes and ends with it.
//
// The commands of a job are recorded in the state folder while they run, so that
// after a crash or a restart the next minion can Recover them.
//
// A program that uses the package calls RunHelper first of all, and
// Runner.Release before it exits or re-executes. A daemon also calls
// StartReaper. Nothing else in such a program may wait for a child.
package proc

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
)

// Options configure a Runner.
type Options struct {
	// KillGrace is how long processes have to end before they are killed.
	// Zero gives them no time.
	KillGrace time.Duration
	Log       zerolog.Logger
}

// Runner runs the commands of one minion.
type Runner struct {
	grace time.Duration
	log   zerolog.Logger
	// stateDir is nil until Recover, and no records are kept.
	stateDir atomic.Pointer[string]

	mu      sync.Mutex
	streams map[*stream]struct{}
}

// NewRunner returns a Runner. It starts nothing and holds no resource.
func NewRunner(options Options) *Runner {
	return &Runner{grace: options.KillGrace, log: options.Log}
}

// NewTree returns a tree that no later process can find. The name appears in the log.
func (r *Runner) NewTree(name string) *Tree {
	return &Tree{runner: r, name: name}
}

// NewJobTree returns a tree whose commands are recorded for Recover.
func (r *Runner) NewJobTree(job Job) *Tree {
	return &Tree{runner: r, name: job.Key, job: job}
}

// StartDetached starts a process that belongs to no job, in a session of its
// own, with no input and its output discarded.
func (r *Runner) StartDetached(command Command) (pid int, err error) {
	if len(command.Stdin) > 0 || command.Timeout != 0 {
		return 0, errors.New("a detached process can have neither input nor a time limit")
	}
	launch, err := r.prepare(context.Background(), command)
	if err != nil {
		return 0, err
	}
	child, err := r.spawn(launch, stdio{})
	if err != nil {
		return 0, err
	}
	return child.pid, nil
}

// Release hands the output of the commands that still run to drains, so that
// they survive the exit or re-execution that is about to happen. Their results
// will lack what they write from now on. The Runner stays usable.
func (r *Runner) Release() {
	r.mu.Lock()
	streams := slices.Collect(maps.Keys(r.streams))
	r.mu.Unlock()
	finishStreams(streams)
}

func (r *Runner) remember(s *stream) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.streams == nil {
		r.streams = make(map[*stream]struct{})
	}
	r.streams[s] = struct{}{}
}

func (r *Runner) forget(s *stream) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.streams, s)
}
