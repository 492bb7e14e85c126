package jobrun

import (
	"context"
	"errors"
	"slices"

	"brine/jobs"
	"brine/proto"
)

// Bounds on the results of triggered jobs that the master has yet to acknowledge. Far
// below proto.MaxHeldJobs, they leave room for its own jobs; and the largest result fits.
const (
	maxBacklog      = 1000
	maxBacklogBytes = 256 << 20
)

var errDropped = errors.New("too many results wait for the master")

// RunTriggered runs a job that nobody waits for, as RunOwn does. It takes no slot, so it
// never holds up the master's jobs. The result of a silent one goes only to the caller.
func (p *Pool) RunTriggered(call jobs.Call, trigger *jobs.Trigger, silent bool) *jobs.Result {
	j := p.newJob(&proto.Job{Key: p.NextOwnKey(), Call: call, User: trigger.User(), Target: string(p.ID), TargetType: "local"})
	j.trigger, j.silent = trigger, silent
	return p.runOwn(context.Background(), j)
}

// Leaving reports whether the pool is being readied for the end of the process.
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

// queue sets j.reporting, and makes room in the backlog. It holds mu.
func (p *Pool) queue(j *job) {
	if j.reporting = p.ctx; j.trigger == nil || j.silent {
		return
	}
	j.reporting, j.drop = context.WithCancelCause(p.ctx)
	p.backlog = append(p.backlog, j)
	for victim := p.surplus(); victim != nil; victim = p.surplus() {
		if !p.dropping {
			p.Log.Warn().Str("schedule", victim.trigger.Schedule).Msg("too many results wait for the master, so the oldest are dropped")
		}
		p.dropping = true
		p.dequeue(victim)
	}
}

// surplus returns nil while the backlog is within its bounds, and otherwise the oldest
// result of the entry that takes the most, so that a frequent one cannot displace a rare one.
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
	return slices.MaxFunc(p.backlog, func(a, b *job) int { return shares[a.trigger.Schedule] - shares[b.trigger.Schedule] })
}

// dequeue ends the sending of a result, if it is in the backlog. It holds mu.
func (p *Pool) dequeue(j *job) {
	if at := slices.Index(p.backlog, j); at >= 0 {
		j.drop(errDropped)
		if p.backlog = slices.Delete(p.backlog, at, at+1); len(p.backlog) == 0 {
			p.backlog, p.dropping = nil, false
		}
	}
}

func (j *job) dropped() bool { return errors.Is(context.Cause(j.reporting), errDropped) }
