// Package schedule provides the schedule.* functions.
package schedule

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/registry"
	"brine/minion/internal/schedule"
)

var (
	errNoDaemon = errors.New("only the running minion has a schedule: leave out --local")
	errOffline  = errors.New("offline is not supported: ask the running minion, or put the entry under schedule in its configuration")
)

// Reloader reads the entries of the configuration and the pillar again.
type Reloader func(context.Context, *registry.Call) error

type module struct {
	*schedule.Scheduler
	reloader Reloader
}

// Functions returns the module's functions. scheduler is nil where there is no daemon.
func Functions(scheduler *schedule.Scheduler, reload Reloader) []registry.Function {
	m := module{scheduler, reload}
	type params = []function.Param
	flag := func(name string, usual bool, help string) function.Param {
		return function.Param{Name: name, Type: function.Bool, Default: value.Bool(usual), Help: help}
	}
	name := params{{Name: "name", Required: true, Help: "The entry's name."}}
	test, offline := flag("test", false, "Report what would change, and change nothing."), flag("offline", false, "Refused if true.")
	change := params{test, flag("persist", true, "False makes the change last only until the minion stops."), offline}
	entry, others := slices.Concat(schedule.Params(), change), &function.Param{Name: "others", Type: function.Any, Help: "Refused by name, as returner is."}
	functions := []registry.Function{
		{Run: m.add, Spec: function.Spec{Name: "schedule.add", Help: "Add an entry to the schedule.", Params: name, Options: entry, Keywords: others}},
		{Run: m.modify, Spec: function.Spec{Name: "schedule.modify", Help: "Replace all of an entry's options; only function may be left out.", Params: name, Options: entry, Keywords: others}},
		{Run: m.delete, Spec: function.Spec{Name: "schedule.delete", Help: "Delete an entry.", Params: name, Options: change}},
		{Run: m.purge, Spec: function.Spec{Name: "schedule.purge", Help: "Delete every entry that is not the pillar's.", Options: change}},
		{Run: m.enableAll(true), Spec: function.Spec{Name: "schedule.enable", Help: "Let the schedule run.", Options: change}},
		{Run: m.enableAll(false), Spec: function.Spec{Name: "schedule.disable", Help: "Keep the whole schedule from running.", Options: change, Traits: function.Urgent}},
		{Run: m.enable(true), Spec: function.Spec{Name: "schedule.enable_job", Help: "Let an entry run.", Params: name, Options: change}},
		{Run: m.enable(false), Spec: function.Spec{Name: "schedule.disable_job", Help: "Keep an entry from running.", Params: name, Options: change, Traits: function.Urgent}},
		{Run: m.save, Spec: function.Spec{Name: "schedule.save", Help: "Keep the changes that were made with persist=False.", Options: params{test}}},
		{Run: m.reload, Spec: function.Spec{Name: "schedule.reload", Help: "Read the entries of the configuration and the pillar again."}},
		{Run: m.runJob, Spec: function.Spec{
			Name: "schedule.run_job", Help: "Start an entry's function now, as a job of its own.",
			Params: params{name[0], flag("force", false, "Run it even if it is disabled.")},
		}},
		{Run: m.list, Spec: function.Spec{Name: "schedule.list", Help: "List the entries, and what is wrong with any.", Traits: function.ReadOnly, Params: params{
			flag("show_all", false, "Accepted as in Salt; no entry is hidden."), flag("show_disabled", true, "Include the entries that are disabled."),
			{Name: "where", Help: "Only the entries of pillar, or only those of opts: the configuration and schedule.add."},
			flag("return_yaml", true, "Return YAML text in the place of a map."), offline,
		}}},
		{Run: m.isEnabled, Spec: function.Spec{
			Name: "schedule.is_enabled", Help: "Say whether the schedule is enabled, or return one entry, which is empty if there is none.", Traits: function.ReadOnly,
			Params: params{{Name: "name", Help: "The entry's name."}},
		}},
		{Run: m.nextFireTime, Spec: function.Spec{Name: "schedule.show_next_fire_time", Help: "Say when an entry is next due, in its time zone.", Params: name, Traits: function.ReadOnly}},
	}
	for i, f := range functions {
		takesOffline := slices.ContainsFunc(slices.Concat(f.Params, f.Options), func(p function.Param) bool { return p.Name == offline.Name })
		functions[i].Run = func(ctx context.Context, call *registry.Call) (value.Value, error) {
			switch {
			case takesOffline && call.Bool(offline.Name):
				return nil, errOffline
			case scheduler == nil:
				return nil, errNoDaemon
			default:
				return f.Run(ctx, call)
			}
		}
	}
	return functions
}

func success(comment string) *value.Map {
	return value.NewMap().Set("result", value.Bool(true)).Set("comment", value.TextOrBytes(comment))
}

// failure is Salt's form of one. what is the thing that was not done.
func failure(call *registry.Call, what, name string, err error) *value.Map {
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
