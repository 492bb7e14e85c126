// Package schedule has the functions and states that list and change a minion's schedule.
// The scheduler itself is in minion/internal/schedule.
package schedule

import (
	"context"
	"errors"
	"fmt"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/schedule"
)

var (
	errNoDaemon = errors.New("only the running minion has a schedule: leave out --local")
	errOffline  = errors.New("offline is not supported: ask the running minion, " +
		"or put the entry under schedule in its configuration")
)

// Reloader reads the entries of the configuration and the pillar again.
type Reloader func(context.Context, *module.Call) error

type functions struct {
	*schedule.Scheduler
	reloader Reloader
}

// Module returns the functions and states. scheduler is nil where there is no daemon.
func Module(scheduler *schedule.Scheduler, reload Reloader) module.Module {
	s := functions{scheduler, reload}
	return module.Module{States: states(), Functions: module.Functions{
		define(s, function.Spec{
			Name: "schedule.add", Help: "Add an entry to the schedule.",
			Example: "highstate function=state.apply hours=1", Traits: function.CallsOthers,
		}, s.add),
		define(s, function.Spec{
			Name: "schedule.modify", Help: "Replace all of an entry's options; only function may be left out.",
			Example: "highstate hours=2", Traits: function.CallsOthers | function.QuotesPillar,
		}, s.modify),
		define(s, function.Spec{
			Name: "schedule.delete", Help: "Delete an entry.", Example: "highstate",
		}, s.delete),
		define(s, function.Spec{
			Name: "schedule.purge", Help: "Delete every entry that is not the pillar's.",
		}, s.purge),
		define(s, function.Spec{
			Name: "schedule.enable", Help: "Let the schedule run.",
		}, s.enableAll(true)),
		define(s, function.Spec{
			Name: "schedule.disable", Help: "Keep the whole schedule from running.", Traits: function.Urgent,
		}, s.enableAll(false)),
		define(s, function.Spec{
			Name: "schedule.enable_job", Help: "Let an entry run.", Example: "highstate", Traits: function.CallsOthers,
		}, s.enable(true)),
		define(s, function.Spec{
			Name: "schedule.disable_job", Help: "Keep an entry from running.",
			Example: "highstate", Traits: function.Urgent,
		}, s.enable(false)),
		define(s, function.Spec{
			Name: "schedule.save", Help: "Keep the changes that were made with persist=False.",
		}, s.save),
		define(s, function.Spec{
			Name: "schedule.reload", Help: "Read the entries of the configuration and the pillar again.",
		}, s.reload),
		define(s, function.Spec{
			Name: "schedule.run_job", Help: "Start an entry's function now, as a job of its own.",
			Example: "highstate", Traits: function.CallsOthers,
		}, s.runJob),
		define(s, function.Spec{
			Name: "schedule.list", Help: "List the entries, and what is wrong with any.",
			Traits: function.ReadOnly | function.QuotesPillar,
		}, s.list),
		define(s, function.Spec{
			Name:   "schedule.is_enabled",
			Help:   "Say whether the schedule is enabled, or return one entry, which is empty if there is none.",
			Traits: function.ReadOnly | function.QuotesPillar,
		}, s.isEnabled),
		define(s, function.Spec{
			Name: "schedule.show_next_fire_time", Help: "Say when an entry is next due, in its time zone.",
			Example: "highstate", Traits: function.ReadOnly,
		}, s.nextFireTime),
	}}
}

type body[A any] = func(context.Context, *module.Call, A) (value.Value, error)

// define returns a function that needs the scheduler. Entries may come from the pillar, so any result may show it.
func define[A any](s functions, spec function.Spec, run body[A]) module.Function {
	spec.Traits |= function.ReturnsPillar
	return function.Define(spec, func(ctx context.Context, call *module.Call, args A) (value.Value, error) {
		if asked, ok := any(args).(interface{ isOffline() bool }); ok && asked.isOffline() {
			return nil, errOffline
		}
		if s.Scheduler == nil {
			return nil, errNoDaemon
		}
		return run(ctx, call, args)
	})
}

type offlineArgs struct {
	Offline bool `arg:"offline" default:"false" help:"Refused if true."`
}

func (a offlineArgs) isOffline() bool { return a.Offline }

type nameArgs struct {
	Name string `arg:"name,required" help:"The entry's name."`
}

func success(comment string) *value.Map {
	return value.NewMap().Set("result", value.Bool(true)).Set("comment", value.TextOrBytes(comment))
}

// failure fails the job, and returns Salt's form of result for that. what is the action that failed.
func failure(call *module.Call, what, name string, err error) *value.Map {
	comment := fmt.Sprintf("Cannot %s: %v.", what, err)
	switch {
	case errors.Is(err, schedule.ErrNotFound):
		comment = fmt.Sprintf("Job %s does not exist.", name)
	case errors.Is(err, schedule.ErrExists):
		comment = fmt.Sprintf("Job %s already exists in schedule.", name)
	case errors.Is(err, schedule.ErrDisabled):
		comment = fmt.Sprintf("Job %s is disabled.", name)
	}
	call.Retcode = 1
	return success(comment).Set("result", value.Bool(false))
}
