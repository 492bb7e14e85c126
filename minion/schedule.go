package minion

import (
	"context"
	"path/filepath"
	"time"

	"brine/minion/internal/module"

	"brine/internal/config"
	"brine/internal/value"
	"brine/jobs"
	"brine/minion/internal/schedule"
	"brine/minion/internal/scope"
)

const (
	// scheduleKey is the schedule's name in the pillar, and scheduleFile in the state folder.
	scheduleKey  = "schedule"
	scheduleFile = "schedule"
	// mineKey is the mine's name in the pillar. If the schedule's fetch finds it, the minion keeps that pillar.
	mineKey = "mine_functions"
)

func (d *daemon) newScheduler() *schedule.Scheduler {
	return schedule.New(schedule.Options{
		ID: string(d.id), File: filepath.Join(d.stateDir, scheduleFile), Check: d.checkCall, Wall: time.Now, Log: d.log,
		Leaving: d.pool.Leaving, Inherited: d.pool.Inherited,
		Run: func(job schedule.Job) *jobs.Result { return d.pool.RunTriggered(job.Call, job.Trigger, job.Silent) },
		FetchPillar: func(ctx context.Context) (value.Value, error) {
			return d.scopes.PeekPillar(ctx, scheduleKey, mineKey)
		},
	})
}

// reloadSchedule reads the entries of the configuration and of the pillar again.
func (d *daemon) reloadSchedule(ctx context.Context, call *module.Call) error {
	settings, _, err := d.loadConfig()
	if err != nil {
		return err
	}
	if err := d.schedule.Configure(settings.Schedule); err != nil {
		return err
	}
	if !d.uplink.Connected() {
		d.log.Warn().Msg("the master is away, so the pillar's entries of the schedule stay as they were")
		return nil
	}
	if _, err := d.scopes.FreshPillar(ctx, call, scope.Request{}); err != nil {
		return err
	}
	d.followPillar()
	return nil
}

// scheduleAttached starts what waits for the master. It does not block.
func (d *daemon) scheduleAttached() {
	d.withdrawn.Store(false)
	if d.first.StartupStates != "" {
		d.schedule.Startup(startupCall(d.first.Automatic))
	}
	d.schedule.Attached(d.uplink.PillarSpread())
}

func startupCall(settings config.Automatic) jobs.Call {
	call := jobs.Call{Function: "state." + settings.StartupStates}
	switch settings.StartupStates {
	case "sls":
		call.AddValue(value.TextList(settings.SLSList))
	case "top":
		call.AddValue(value.Text(settings.TopFile))
	}
	call.Add(jobs.Typed, "queue=True")
	return call
}
