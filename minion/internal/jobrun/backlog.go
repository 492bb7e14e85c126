package jobrun

import (
	"context"
	"errors"
	"slices"

	"brine/jobs"
	"brine/proto"
)

// These limit the results of scheduled jobs that wait for the master's acknowledgement. They are far below
// proto.MaxHeldJobs, which leaves room for the master's own jobs, and the largest result still fits.
const (
	maxBacklog      = 1000
	maxBacklogBytes = 256 << 20
)

var errDropped = errors.New("too many results wait for the master")

// RunTriggered runs a job that nobody waits for, as RunOwn does. It takes no slot, so it
// never holds up the master's jobs. The result of a silent one goes only to the caller.
func (p *Pool) RunTriggered(call jobs.Call, trigger *jobs.Trigger, silent bool) *jobs.Result {
	j := p.newJob(&proto.Job{
		Key: p.NextOwnKey(), Call: call, User: trigger.User(), Target: string(p.ID), TargetType: "local",
	})
	j.trigger, j.silent = trigger, silent
	return p.runOwn(context.Background(), j)
}

// Leaving reports whether the minion is about to stop or restart.
func (p *Pool) Leaving() (leaving bool) {
	p.slots.change(func() { leaving = p.slots.paused })
	p.mu.Lock()
	defer p.mu.Unlock()
	return leaving || p.frozen
}

// shown returns the job without a schedule's arguments, which may have come from the pillar.
func (j *job) shown() *proto.Job {
	if j.trigger == nil || j.trigger.Startup {
		return j.Job
	}
	spec := *j.Job
	spec.Call = jobs.Call{Function: j.Call.Function}
	return &spec
}

// queue adds a result to the backlog, and drops older ones if that is full. It sets j.reporting. The caller holds mu.
func (p *Pool) queue(j *job) {
	if j.reporting = p.ctx; j.trigger == nil || j.silent {
		return
	}
	j.reporting, j.drop = context.WithCancelCause(p.ctx)
	p.backlog = append(p.backlog, j)
	for victim := p.surplus(); victim != nil; victim = p.surplus() {
		if !p.dropping {
			p.Log.Warn().Str("schedule", victim.trigger.Schedule).
				Msg("too many results wait for the master, so the oldest are dropped")
		}
		p.dropping = true
		p.dequeue(victim)
	}
}

// surplus returns the result to drop, or nil if the backlog is within its limits. It picks the oldest result of the
// schedule entry that takes the most room, so that a frequent entry cannot displace a rare one.
func (p *Pool) surplus() *job {
	bytes := 0
	for _, j := range p.backlog {
		bytes += j.size
	}
	if bytes <= maxBacklogBytes && len(p.backlog) <= maxBacklog {
		return nil
	}
	shares := map[string]int{}
	for _, j := range p.backlog {
		if bytes > maxBacklogBytes {
			shares[j.trigger.Schedule] += j.size
		} else {
			shares[j.trigger.Schedule]++
		}
	}
	return slices.MaxFunc(p.backlog, func(a, b *job) int {
		return shares[a.trigger.Schedule] - shares[b.trigger.Schedule]
	})
}

// dequeue stops sending a result, if it is in the backlog. The caller holds mu.
func (p *Pool) dequeue(j *job) {
	if at := slices.Index(p.backlog, j); at >= 0 {
		j.drop(errDropped)
		if p.backlog = slices.Delete(p.backlog, at, at+1); len(p.backlog) == 0 {
			p.backlog, p.dropping = nil, false
		}
	}
}

func (j *job) dropped() bool { return errors.Is(context.Cause(j.reporting), errDropped) }
