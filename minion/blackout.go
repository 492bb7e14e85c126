package minion

import (
	"context"
	"path/filepath"

	declared "brine/internal/function"

	"brine/minion/internal/blackout"
	"brine/minion/internal/fileclient"
	"brine/minion/internal/registry"
	"brine/minion/internal/scope"
	"brine/proto"
)

// blackoutFile is a name in the state folder.
const blackoutFile = "blackout"

// obeyBlackout makes the daemon's jobs wait on minion_blackout. It returns the way to
// the master that scopes must use, so that every pillar that arrives is looked at.
func (d *daemon) obeyBlackout(scopes func() *scope.Opener) fileclient.Server {
	held := blackout.Open(blackout.Options{
		File: filepath.Join(d.stateDir, blackoutFile), Grains: d.grains.All, Log: d.log,
		Learn: func(ctx context.Context, insist bool) bool { return d.learnPillar(ctx, scopes(), insist) },
	})
	d.functions.Admit = func(ctx context.Context, function *registry.Function) error {
		if function.Name == blackout.Lifter && held.ByGrains() {
			// As in Salt, or a blackout that a file of grains sets could not be ended from the master.
			if err := d.rereadStaticGrains(); err != nil {
				return err
			}
		}
		return held.Admit(ctx, function.Name, function.Is(declared.ReadOnly))
	}
	remote := scope.Collecting(fileclient.Remote(d.uplink))
	return func(ctx context.Context, request proto.Message) (proto.Message, error) {
		reply, err := remote(ctx, request)
		if fetched, isPillar := reply.(*proto.Pillar); isPillar && err == nil && d.asksForOwnPillar(request) {
			held.SeePillar(fetched.Data)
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

// learnPillar makes now the one fetch that the schedule would make a little later.
func (d *daemon) learnPillar(ctx context.Context, scopes *scope.Opener, insist bool) (masterIsThere bool) {
	if !d.uplink.Connected() {
		return false
	}
	if insist || d.uplink.PillarSpread() > 0 {
		// After a failure the schedule's own fetch goes ahead, which reports it and tries again.
		if entries, err := scopes.PeekPillar(ctx, scheduleKey, mineKey); err == nil {
			d.schedule.SetPillar(entries)
		}
	}
	return true
}

func (d *daemon) rereadStaticGrains() error {
	static, err := d.staticGrains()
	if err == nil {
		err = d.grains.CheckStatic(static)
	}
	if err == nil {
		d.grains.SetStatic(static)
	}
	return err
}
