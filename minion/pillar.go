package minion

import (
	"context"

	"brine/minion/internal/fileclient"
	"brine/minion/internal/scope"
	"brine/proto"
)

// This file has what the daemon does when its pillar arrives, changes or is taken away.

// watchingPillar returns the way to the master that scopes use. It shows the blackout each pillar that arrives.
func (d *daemon) watchingPillar() fileclient.Server {
	remote := scope.Collecting(fileclient.Remote(d.uplink))
	return func(ctx context.Context, request proto.Message) (proto.Message, error) {
		reply, err := remote(ctx, request)
		if fetched, isPillar := reply.(*proto.Pillar); isPillar && err == nil && d.asksForOwnPillar(request) {
			d.blackout.SeePillar(fetched.Data)
		}
		return reply, err
	}
}

// asksForOwnPillar is false for a job that names another environment, whose pillar must not end a blackout.
func (d *daemon) asksForOwnPillar(request proto.Message) bool {
	asked, ok := request.(*proto.PillarRequest)
	own := scope.Minion(string(d.id), nil, d.config.Load(), "", "")
	return ok && asked.SaltEnv == own.SaltEnv && asked.PillarEnv == own.PillarEnv
}

// learnPillar fetches the pillar now, to learn of its blackout and its secrets. That replaces the fetch which the
// schedule would make a little later. Without insist, it does nothing if the master says that it has no pillar.
func (d *daemon) learnPillar(ctx context.Context, insist bool) (masterIsThere bool) {
	if !d.uplink.Connected() {
		return false
	}
	if insist || d.masterHasPillar() {
		// After a failure the schedule's own fetch goes ahead, which reports it and tries again.
		if entries, err := d.scopes.PeekPillar(ctx, scheduleKey, mineKey); err == nil {
			d.schedule.SetPillar(entries)
		}
	}
	return true
}

func (d *daemon) masterHasPillar() bool { return d.uplink.PillarSpread() > 0 }

// fetchSecrets waits for the master, and then fetches the pillar so that its secrets can be masked.
func (d *daemon) fetchSecrets() {
	if d.uplink.Attached(d.ctx) == nil {
		d.learnPillar(d.ctx, false)
	}
}

func (d *daemon) pillarChanged() {
	d.mine.Poke()
	d.followPillar()
}

// followPillar gives the scheduler its part of the minion's copy of the pillar.
func (d *daemon) followPillar() {
	if d.withdrawn.Load() {
		// This pillar was already on its way when the key was withdrawn.
		d.scopes.DropPillar()
		return
	}
	d.schedule.SetPillar(d.scopes.KeptPillarItem(scheduleKey))
}

// withdraw is called when the master no longer accepts the minion's key. It drops what the master had sent: the jobs
// that have not started, and the pillar, with the schedule, the mine functions and the stored secrets from it.
func (d *daemon) withdraw() {
	d.withdrawn.Store(true)
	d.pool.DropWaiting()
	d.scopes.DropPillar()
	d.secrets.Erase()
	d.schedule.Withdrawn()
}
