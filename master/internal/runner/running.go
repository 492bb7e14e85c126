package runner

import (
	"context"
	"sync"

	"brine/internal/api"
	"brine/jobs"
	"brine/master/internal/dispatch"
	"brine/master/internal/gate"
)

// How many jobs may run at once on one master. Administrators are not held to maxRunning, so that nobody can
// lock them out.
const (
	maxRunning           = 512
	maxRunningPerAccount = 32
)

// runningJobs is the jobs that this process is running.
type runningJobs struct {
	mu       sync.Mutex
	jobs     map[jobs.ID]runningJob
	stopping bool
	ended    sync.WaitGroup
}

type runningJob struct {
	account string
	cancel  context.CancelCauseFunc
}

// add gives a job one of its caller's slots. It must be followed by remove.
func (r *runningJobs) add(id jobs.ID, p gate.Principal, cancel context.CancelCauseFunc) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	own := 0
	for _, job := range r.jobs {
		if job.account == p.Account() {
			own++
		}
	}
	const busy = "nothing was started: %s %d runners and wheel functions running: wait for one to end, or cancel one"
	switch {
	case r.stopping:
		return dispatch.ErrStopped
	case own >= maxRunningPerAccount:
		return api.Errorf(api.CodeTooMany, busy, "you already have", own)
	case len(r.jobs) >= maxRunning && !p.IsAdmin():
		return api.Errorf(api.CodeTooMany, busy, "the master already has", len(r.jobs))
	case r.jobs == nil:
		r.jobs = map[jobs.ID]runningJob{}
	}
	r.jobs[id] = runningJob{p.Account(), cancel}
	r.ended.Add(1)
	return nil
}

func (r *runningJobs) remove(id jobs.ID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.jobs[id].cancel(nil)
	delete(r.jobs, id)
	r.ended.Done()
}

func (r *runningJobs) has(id jobs.ID) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, found := r.jobs[id]
	return found
}

// stop refuses new jobs, and interrupts the others. It returns a channel that closes once they have ended.
func (r *runningJobs) stop() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stopping = true
	for _, job := range r.jobs {
		job.cancel(dispatch.ErrStopped)
	}
	done := make(chan struct{})
	go func() {
		r.ended.Wait()
		close(done)
	}()
	return done
}
