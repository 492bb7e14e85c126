// Package schedulestate has the schedule.* states.
package schedulestate

import (
	"context"
	"errors"
	"fmt"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/schedule"
	"brine/minion/internal/state"
	"brine/minion/internal/states/toolstate/declare"
)

// Functions returns the package's state functions.
func Functions() []state.Function {
	const subject = "The entry's name."
	persist := declare.FlagOn("persist", "False makes the change last only until the minion stops.")
	offline := declare.Refused(value.Bool(false), "offline")
	options := append(schedule.Params(), persist)
	for i := range options {
		options[i].Required = options[i].Name == "function"
	}
	return []state.Function{
		{Run: present, Spec: declare.Spec("schedule.present", "Have an entry in the minion's schedule.", subject, options,
			append(declare.Refused(value.Bool(false), schedule.Unsupported()...), offline...)...)},
		{Run: absent, Spec: declare.Spec("schedule.absent", "Have no such entry in the minion's schedule.", subject, []function.Param{persist}, offline...)},
	}
}

func present(ctx context.Context, call *state.Call) (state.Result, error) {
	exists, err := has(ctx, call)
	switch {
	case err != nil:
		return state.Result{}, err
	case exists:
		return change(ctx, call, "schedule.modify", schedule.Given(call.Args), "")
	default:
		return change(ctx, call, "schedule.add", schedule.Given(call.Args), "added")
	}
}

func absent(ctx context.Context, call *state.Call) (state.Result, error) {
	if exists, err := has(ctx, call); err != nil || !exists {
		return state.Unchanged(fmt.Sprintf("Job %s is not in the schedule", call.Name)), err
	}
	return change(ctx, call, "schedule.delete", value.NewMap(), "removed")
}

func has(ctx context.Context, call *state.Call) (bool, error) {
	entry, _, err := call.Scope.Call(ctx, "schedule.is_enabled", []value.Value{value.Text(call.Name)}, nil)
	return err == nil && value.Truthy(entry), err
}

// change calls a function. expected is its change, for one that reports none in a test.
func change(ctx context.Context, call *state.Call, name string, options *value.Map, expected string) (state.Result, error) {
	options.Set("test", value.Bool(call.Test)).Set("persist", value.Bool(call.Bool("persist")))
	returned, retcode, err := call.Scope.Call(ctx, name, []value.Value{value.Text(call.Name)}, options)
	if err != nil {
		return state.Result{}, err
	}
	fields, _ := returned.(*value.Map)
	comment, _ := fields.Get("comment")
	reported, _ := fields.Get("changes")
	changes, _ := reported.(*value.Map)
	if expected != "" {
		changes = value.NewMap().Set(call.Name, value.Text(expected))
	}
	switch {
	case retcode != 0:
		return state.Result{}, errors.New(value.Str(comment))
	case changes.Len() == 0:
		return state.Unchanged(value.Str(comment)), nil
	case call.Test:
		return state.WouldChange(changes, value.Str(comment)), nil
	default:
		return state.Changed(changes, value.Str(comment)), nil
	}
}
