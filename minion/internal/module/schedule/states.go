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

func (a *presentArgs) Check() error { return schedule.CheckEntry(a.Name, a.Given(a.Function)) }

func present(ctx context.Context, host *module.Host, args *presentArgs) (state.Plan, error) {
	exists, err := args.exists(ctx, host)
	if err != nil {
		return state.Plan{}, err
	} else if exists {
		return args.plan(ctx, host, "schedule.modify", args.Given(args.Function), "")
	}
	return args.plan(ctx, host, "schedule.add", args.Given(args.Function), "added")
}

func absent(ctx context.Context, host *module.Host, args *absentArgs) (state.Plan, error) {
	if exists, err := args.exists(ctx, host); !exists {
		return state.NoChange(fmt.Sprintf("Job %s is not in the schedule", args.Name)), err
	}
	return args.plan(ctx, host, "schedule.delete", value.NewMap(), "removed")
}

func (a *absentArgs) exists(ctx context.Context, host *module.Host) (bool, error) {
	entry, _, err := host.Scope.Call(ctx, "schedule.is_enabled", []value.Value{value.Text(a.Name)}, nil)
	return err == nil && value.Truthy(entry), err
}

// plan leaves the comparing to the scheduler, through a function that has its own test=True. A real run must reach
// it even if nothing differs, since it then saves an entry that was added with persist=False.
// expected is the change to report, for a function that reports none in a test.
func (a *absentArgs) plan(
	ctx context.Context, host *module.Host, name string, options *value.Map, expected string,
) (state.Plan, error) {
	call := func(ctx context.Context, options *value.Map) (state.Result, error) {
		returned, retcode, err := host.Scope.Call(ctx, name, []value.Value{value.Text(a.Name)}, options)
		if err != nil {
			return state.Result{}, err
		}
		fields, _ := returned.(*value.Map)
		comment, _ := fields.Get("comment")
		reported, _ := fields.Get("changes")
		changes, _ := reported.(*value.Map)
		if retcode != 0 {
			return state.Result{}, errors.New(value.Str(comment))
		} else if expected != "" {
			changes = value.NewMap().Set(a.Name, value.Text(expected))
		}
		return state.Changed(changes, value.Str(comment)), nil
	}
	options.Set("persist", value.Bool(a.Persist))
	preview, err := call(ctx, options.Clone().Set("test", value.Bool(true)))
	return state.Plan{
		Changes: preview.Changes, Comment: preview.Comment, Housekeeping: preview.Changes.Len() == 0,
		Apply: func(ctx context.Context) (state.Result, error) { return call(ctx, options) },
	}, err
}
