package jobrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"brine/jobs"
	"brine/proto"
)

const (
	// abandonAfter is how long after the kill grace the pool waits for a function that ignores its context, as one does
	// that is blocked on a dead file server.
	abandonAfter = 10 * time.Second

	whyCancelledEarly = "The job was cancelled before it started."
	whyAbandoned      = "The job was cancelled, but its function is stuck in a system call and may yet go on."
)

var errCancelled = errors.New("the job was cancelled")

// Running describes a job that has started and not ended.
type Running struct {
	*proto.Job
	// PIDs are its direct children.
	PIDs []int
	// Words are its arguments, without their secrets.
	Words []string
}

// Running lists the jobs that are running, oldest first.
func (p *Pool) Running() []Running {
	p.mu.Lock()
	defer p.mu.Unlock()
	var list []Running
	for _, j := range p.jobs {
		if j.phase == running || j.phase == restarting {
			list = append(list, Running{j.shown(), j.call.Tree.PIDs(), p.Secrets.Words(j.declaration(), j.shown().Call)})
		}
	}
	slices.SortFunc(list, func(a, b Running) int { return cmp.Compare(a.Key.ID, b.Key.ID) })
	return list
}

// Cancel stops a job for the master. One that has not arrived is answered as
// cancelled, and will not start if it does. It does not block.
func (p *Pool) Cancel(request *proto.Cancel) {
	unseen := p.newJob(&proto.Job{
		Key: request.Job, Call: jobs.Call{Function: request.Function}, StartBy: request.StartBy,
	})
	unseen.cancel(errCancelled)
	p.take(unseen)
	if j := p.find(request.Job); j != nil {
		go p.stop(j, syscall.SIGTERM)
	}
}

// DropWaiting refuses the master's jobs that have not started. It is for a minion
// whose key has been withdrawn, since no cancel can reach it any more.
func (p *Pool) DropWaiting() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, j := range p.jobs {
		if j.phase == waiting && j.Key.Origin == "" {
			j.cancel(errWithdrawn)
		}
	}
}

// Stop ends a job, beginning with the given signal, and returns once it has ended.
func (p *Pool) Stop(ctx context.Context, key jobs.Key, first syscall.Signal) error {
	j := p.find(key)
	if j == nil {
		return notRunning(key)
	}
	p.stop(j, first)
	if !p.await(ctx, func() bool { return j.phase >= ended }) {
		return ctx.Err()
	}
	return nil
}

// Signal sends a signal to a job's processes, and lets it go on.
func (p *Pool) Signal(key jobs.Key, signal syscall.Signal) error {
	j := p.find(key)
	p.mu.Lock()
	started := j != nil && j.call != nil
	p.mu.Unlock()
	if !started {
		return notRunning(key)
	}
	return j.call.Tree.Signal(signal)
}

func notRunning(key jobs.Key) error {
	return fmt.Errorf("job %s is not running on this minion: saltutil.running lists those that are", key)
}

// find returns a job that has not ended. A key without an origin may name one of the minion's own.
func (p *Pool) find(key jobs.Key) *job {
	p.mu.Lock()
	defer p.mu.Unlock()
	if j := cmp.Or(p.jobs[key], p.jobs[jobs.Key{ID: key.ID, Origin: p.ID}]); j != nil && j.phase < ending {
		return j
	}
	return nil
}

func (p *Pool) stop(j *job, first syscall.Signal) {
	p.mu.Lock()
	if j.phase >= ending {
		p.mu.Unlock()
		return
	}
	again, call := j.stopped, j.call
	j.stopped = true
	if call == nil {
		j.cancel(errCancelled)
	}
	p.mu.Unlock()
	if call == nil {
		return
	}
	if !again {
		giveUp := time.AfterFunc(p.KillGrace+abandonAfter, func() {
			p.finish(j, Verdict(jobs.Cancelled, whyAbandoned))
		})
		go func() {
			p.await(p.ctx, func() bool { return j.phase >= ending })
			giveUp.Stop()
		}()
	}
	// The end of the context sends TERM, so any other signal must go before it.
	if first != syscall.SIGTERM {
		call.Tree.Stop(first)
	}
	j.cancel(errCancelled)
}
