package jobrun

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"brine/minion/internal/module"

	"brine/internal/function"

	"brine/internal/secret"
	"brine/jobs"
	"brine/minion/internal/secrets"
	"brine/proto"
)

// startNotice is how long a job runs before the master is told. Most end sooner.
const startNotice = 100 * time.Millisecond

var (
	errLate      = errors.New("it reached the minion after its start-by time")
	errBusy      = errors.New("the minion had no free slot for it within --deliver-within")
	errFull      = fmt.Errorf("the minion already holds %d jobs", proto.MaxHeldJobs)
	errWithdrawn = errors.New("the minion's key was withdrawn while it waited")
	// errClosing leaves a job that has not started to the next process.
	errClosing = errors.New("the minion is stopping")
)

// Receive takes on a job from the master. It does not block.
func (p *Pool) Receive(spec *proto.Job) { p.take(p.newJob(spec)) }

// NextOwnKey returns the key for a job that the minion begins by itself.
func (p *Pool) NextOwnKey() jobs.Key {
	return jobs.Key{ID: p.Journal.NextOwnID(time.Now()), Origin: p.ID}
}

// RunOwn runs a job that the minion begins by itself, and reports it to the
// master as well. If ctx ends first, the job is cancelled. It returns nil if the
// pool closes first, as it does when the job restarts the minion.
func (p *Pool) RunOwn(ctx context.Context, key jobs.Key, call jobs.Call, user string) *jobs.Result {
	return p.runOwn(ctx, p.newJob(&proto.Job{
		Key: key, Call: call, User: user, Target: string(p.ID), TargetType: "local",
	}))
}

func (p *Pool) runOwn(ctx context.Context, j *job) *jobs.Result {
	answer := make(chan jobs.Result, 1)
	j.answer, j.trigger = answer, p.Secrets.Trigger(j.trigger)
	p.take(j)
	defer context.AfterFunc(ctx, func() { p.stop(j, syscall.SIGTERM) })()
	select {
	case result := <-answer:
		return &result
	case <-p.ctx.Done():
	}
	select {
	case result := <-answer:
		return &result
	default:
		return nil
	}
}

func (p *Pool) take(j *job) {
	called := p.Functions.Get(j.Call.Function)
	j.journalled = called != nil && !called.Is(function.ReadOnly)
	j.urgent = called != nil && called.Is(function.Urgent)
	if j.trigger != nil {
		// The master does not know of a scheduled job, so only the journal can save its result over a restart.
		j.journalled = !j.silent
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch known := p.jobs[j.Key]; {
	case known == nil:
		j.repeated = p.isRepeated(j)
	case known.phase == acked:
		// A master that was restored from a backup would wait for this job for ever. Any other master ignores the
		// answer.
		j.repeated = true
		p.counts[acked]--
	default:
		j.cancel(nil)
		return
	}
	if startBy, waited := p.extended[j.Key]; waited {
		spec := *j.Job
		j.Job, spec.StartBy = &spec, startBy
		delete(p.extended, j.Key)
	}
	if len(p.jobs)-p.counts[acked] >= proto.MaxHeldJobs {
		j.cancel(errFull)
	}
	// A job that a caller waits for may be part of one that holds a slot.
	if j.journalled && !j.urgent && j.answer == nil {
		j.ticket = p.slots.request()
	}
	p.insert(j, waiting)
	go p.work(j)
}

func (p *Pool) work(j *job) {
	call, err := p.admit(j)
	switch {
	case errors.Is(err, errClosing):
	case errors.Is(err, errRepeated):
		p.finish(j, Verdict(jobs.Interrupted, whyRepeated))
	case errors.Is(err, errCancelled):
		p.finish(j, Verdict(jobs.Cancelled, whyCancelledEarly))
	case err != nil:
		p.finish(j, Verdict(jobs.Expired, fmt.Sprintf("The job did not run: %v.", err)))
	default:
		p.finish(j, p.run(j, call))
	}
}

// admit returns once the job is journalled and may start.
func (p *Pool) admit(j *job) (*module.Call, error) {
	if j.repeated {
		return nil, errRepeated
	}
	if err := p.checkTime(j, errLate); err != nil {
		return nil, err
	}
	p.mu.Lock()
	j.admitted = true
	p.mu.Unlock()
	if secrets.NeededBy(j.declaration()) {
		p.Secrets.Await(j.ctx)
	}
	if err := p.awaitSlot(j); err != nil {
		return nil, err
	}
	if err := p.awaitMaster(j); err != nil {
		return nil, err
	}
	call, err := p.begin(j)
	if err != nil || !j.journalled {
		return call, err
	}
	if err := p.enter(j); err != nil {
		return nil, err
	}
	// The job may have been cancelled, or given up by Close, while it was being entered.
	p.mu.Lock()
	defer p.mu.Unlock()
	if j.phase >= ending || errors.Is(context.Cause(j.ctx), errClosing) {
		return nil, errClosing
	}
	j.claiming = false
	return call, context.Cause(j.ctx)
}

// enter journals and claims the job. After that it cannot start again, here or on a clone of this minion.
func (p *Pool) enter(j *job) error {
	if j.Request != 0 {
		p.Journal.NoteRequest(jobs.Begun{Job: j.Key.ID, Request: j.Request})
	}
	known := p.Journal.Begin(j.entry())
	if known != nil {
		p.Master.Reattach()
	}
	if !j.needsClaim() {
		return nil
	}
	if known != nil {
		select {
		case <-known:
		case <-j.ctx.Done():
			return context.Cause(j.ctx)
		}
	}
	return p.claim(j)
}

func (p *Pool) checkTime(j *job, late error) error {
	if err := context.Cause(j.ctx); err != nil || j.Key.Origin != "" {
		return err
	}
	inTime, err := p.Master.InTime(j.ctx, j.Job)
	if err == nil && !inTime {
		return late
	}
	return err
}

func (p *Pool) checkStrictTime(j *job, late error) error {
	if !j.Strict {
		return nil
	}
	return p.checkTime(j, late)
}

func (p *Pool) awaitSlot(j *job) error {
	if j.ticket == nil {
		return nil
	}
	var recheck <-chan time.Time
	if j.Strict {
		ticker := time.NewTicker(time.Second)
		defer ticker.Stop()
		recheck = ticker.C
	}
	for {
		select {
		case <-j.ticket.granted:
			return p.checkStrictTime(j, errBusy)
		case <-j.ctx.Done():
			return context.Cause(j.ctx)
		case <-recheck:
			if p.Master.Passed(j.StartBy) {
				if err := p.checkTime(j, errBusy); err != nil {
					return err
				}
			}
		}
	}
}

// begin moves a job to running, unless the pool is frozen; then it waits. A frozen
// minion still answers a ping, and can be asked about its jobs.
func (p *Pool) begin(j *job) (*module.Call, error) {
	begun := p.await(j.ctx, func() bool {
		if p.frozen && j.journalled && !j.urgent || j.ctx.Err() != nil || p.awaitsEarlierAttempt(j) {
			return false
		}
		j.call = &module.Call{Tree: p.Runner.NewJobTree(j.record()), Job: j.Key}
		j.call.Target, j.call.TargetType = j.Target, j.TargetType
		j.call.OnHost = j.answer != nil && j.trigger == nil
		if j.began, j.claiming = true, j.needsClaim(); j.claiming {
			j.claim = newClaim()
		}
		p.setPhase(j, running)
		return true
	})
	if !begun {
		return nil, context.Cause(j.ctx)
	}
	return j.call, nil
}

func (p *Pool) run(j *job, call *module.Call) jobs.Result {
	if j.Key.Origin == "" {
		defer time.AfterFunc(startNotice, func() {
			// An error can be ignored: the next sign-in, or the result, tells the master the same.
			_, _ = p.Master.Call(j.ctx, &proto.Started{Job: j.Key})
		}).Stop()
	}
	p.Log.Debug().Stringer("jid", j.Key).Str("fun", j.Call.Function).Str("user", j.User).Msg("job started")
	result := p.invokeMasked(j, call)

	p.mu.Lock()
	stopped := j.stopped
	p.mu.Unlock()
	if stopped {
		// This reaches what earlier commands of the job left running.
		call.Tree.Stop(syscall.SIGTERM)
		result = withState(result, jobs.Cancelled)
	}
	call.Tree.Close()
	return result
}

// invokeMasked is Invoke, but nothing that comes out of the job holds a secret.
func (p *Pool) invokeMasked(j *job, call *module.Call) jobs.Result {
	spec := j.declaration()
	if spec.Is(function.NoText) && len(j.Call.Words) == 0 {
		return Invoke(j.ctx, p.Functions, p.Admit, j.Call, call, p.Log)
	}
	defer p.Secrets.Forget(j.Key)
	mask := p.Secrets.MaskFor(spec, j.Call)
	if j.journalled {
		live := &secret.Writer{To: &j.live, Mask: mask}
		// A tail takes every write.
		defer func() { _ = live.Flush() }()
		call.Live = live
	}
	result := Invoke(j.ctx, p.Functions, p.Admit, j.Call, call, p.Log)
	return secrets.Result(mask(), spec, j.Call, result)
}
