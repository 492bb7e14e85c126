package schedule

import (
	"context"
	"errors"
	"fmt"

	"brine/internal/function"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/schedule"
)

func states() module.States {
	entry := state.Define(function.Spec{
		Name: "schedule.present", Help: "Have an entry in the minion's schedule.",
		Example: "{name: highstate, function: state.apply, hours: 1}", Traits: function.CallsOthers,
	}, present)
	for _, name := range schedule.Unsupported() {
		entry.Unsupported = append(entry.Unsupported, function.Refusal{Name: name, Harmless: value.Bool(false)})
	}
	return module.States{
		entry,
		state.Define(function.Spec{
			Name: "schedule.absent", Help: "Have no such entry in the minion's schedule.",
			Example: "{name: highstate}",
		}, absent),
	}
}

type absentArgs struct {
	nameArgs
	Persist bool                 `arg:"persist,option" default:"true" help:"False makes the change last only until the minion stops."`
	_       function.Unsupported `arg:"offline" harmless:"false"`
}

type presentArgs struct {
	Function           function.Optional[string] `arg:"function,required,option" help:"The function to run."`
	schedule.EntryArgs `arg:",option"`
	absentArgs
}

func present(ctx context.Context, host *module.Host, args *presentArgs) (state.Plan, error) {
	exists, err := args.exists(ctx, host)
	if exists {
		return args.plan(host, "schedule.modify", args.Given(args.Function), ""), err
	}
	return args.plan(host, "schedule.add", args.Given(args.Function), "added"), err
}

func absent(ctx context.Context, host *module.Host, args *absentArgs) (state.Plan, error) {
	if exists, err := args.exists(ctx, host); !exists {
		return state.NoChange(fmt.Sprintf("Job %s is not in the schedule", args.Name)), err
	}
	return args.plan(host, "schedule.delete", value.NewMap(), "removed"), nil
}

func (a *absentArgs) exists(ctx context.Context, host *module.Host) (bool, error) {
	entry, _, err := host.Scope.Call(ctx, "schedule.is_enabled", []value.Value{value.Text(a.Name)}, nil)
	return err == nil && value.Truthy(entry), err
}

// plan leaves the comparing to the scheduler, through a function that has its own test=True. A real run must reach
// it even if nothing differs, since it then saves an entry that was added with persist=False.
// expected is the change to report, for a function that reports none in a test.
func (a *absentArgs) plan(host *module.Host, name string, options *value.Map, expected string) state.Plan {
	call := func(ctx context.Context, test bool) (state.Result, error) {
		options.Set("test", value.Bool(test)).Set("persist", value.Bool(a.Persist))
		returned, retcode, err := host.Scope.Call(ctx, name, []value.Value{value.Text(a.Name)}, options)
		if err != nil {
			return state.Result{}, err
		}
		fields, _ := returned.(*value.Map)
		comment, _ := fields.Get("comment")
		reported, _ := fields.Get("changes")
		changes, _ := reported.(*value.Map)
		if expected != "" {
			changes = value.NewMap().Set(a.Name, value.Text(expected))
		}
		switch {
		case retcode != 0:
			return state.Result{}, errors.New(value.Str(comment))
		case changes.Len() == 0:
			return state.Unchanged(value.Str(comment)), nil
		case test:
			return state.WouldChange(changes, value.Str(comment)), nil
		default:
			return state.Changed(changes, value.Str(comment)), nil
		}
	}
	return state.Plan{
		DryRun: func(ctx context.Context) (state.Result, error) { return call(ctx, true) },
		Apply:  func(ctx context.Context) (state.Result, error) { return call(ctx, false) },
	}
}
