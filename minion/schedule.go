package minion

import (
	"context"
	"path/filepath"
	"time"

	"brine/internal/config"
	"brine/internal/value"
	"brine/jobs"
	schedulemodule "brine/minion/internal/module/schedule"
	"brine/minion/internal/registry"
	"brine/minion/internal/schedule"
	"brine/minion/internal/scope"
)

const (
	// scheduleKey is the schedule's name in the pillar, and scheduleFile in the state folder.
	scheduleKey  = "schedule"
	scheduleFile = "schedule"
	// mineKey makes the schedule's fetch serve the mine too, which reads the minion's copy.
	mineKey = "mine_functions"
)

// registerSchedule adds the schedule's functions and, if there is a daemon, gives it its scheduler.
func (h *host) registerSchedule(d *daemon, scopes func() *scope.Opener) {
	if d.pool != nil {
		d.schedule = schedule.New(schedule.Options{
			ID: string(h.id), File: filepath.Join(h.stateDir, scheduleFile), Leaving: d.pool.Leaving, Check: h.checkCall, Wall: time.Now, Log: h.log,
			Inherited:   d.pool.Inherited,
			Run:         func(job schedule.Job) *jobs.Result { return d.pool.RunTriggered(job.Call, job.Trigger, job.Silent) },
			FetchPillar: func(ctx context.Context) (value.Value, error) { return scopes().PeekPillar(ctx, scheduleKey, mineKey) },
		})
		d.withdrawal.scopes = scopes
		scopes().OnPillarChange(func() { d.followPillar(scopes()) })
	}
	reload := func(ctx context.Context, call *registry.Call) error {
		settings, _, err := h.loadConfig()
		if err == nil {
			err = d.schedule.Configure(settings.Schedule)
		}
		if err == nil {
			err = d.refreshPillarSchedule(ctx, call, scopes())
		}
		return err
	}
	h.functions.Add(func() []registry.Function { return schedulemodule.Functions(d.schedule, reload) }, "schedule")
}

func (d *daemon) refreshPillarSchedule(ctx context.Context, call *registry.Call, scopes *scope.Opener) error {
	if !d.uplink.Connected() {
		d.log.Warn().Msg("the master is away, so the pillar's entries of the schedule stay as they were")
		return nil
	}
	_, sources, err := scopes.Open(ctx, call, scope.Request{FreshPillar: true})
	if err == nil {
		sources.Close()
		d.followPillar(scopes)
	}
	return err
}

// followPillar gives the scheduler its part of the pillar that the minion keeps.
func (d *daemon) followPillar(scopes *scope.Opener) {
	if d.withdrawal.told.Load() {
		// It was on its way when the key was withdrawn.
		scopes.DropPillar()
		return
	}
	d.schedule.SetPillar(scopes.KeptPillarItem(scheduleKey))
}

func (h *host) checkCall(call jobs.Call) error {
	function := h.functions.Get(call.Function)
	if function == nil {
		return h.functions.Unknown(call.Function)
	}
	_, err := function.BindCall(call)
	return err
}

// scheduleAttached starts what waits for the master. It does not block.
func (d *daemon) scheduleAttached() {
	d.withdrawal.told.Store(false)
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
