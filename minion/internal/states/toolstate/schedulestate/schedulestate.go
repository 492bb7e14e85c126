// Package schedulestate has the schedule.* states.
package schedulestate

import (
	"context"
	"errors"
	"fmt"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/schedule"
	"brine/minion/internal/states/toolstate/declare"
)

// Functions returns the package's state functions.
func Functions() []oldstate.Function {
	const subject = "The entry's name."
	persist := declare.FlagOn("persist", "False makes the change last only until the minion stops.")
	offline := declare.Refused(value.Bool(false), "offline")
	options := append(schedule.Params(), persist)
	for i := range options {
		options[i].Required = options[i].Name == "function"
	}
	return []oldstate.Function{
		{Run: present, Spec: declare.Spec("schedule.present", "Have an entry in the minion's schedule.", subject, options,
			append(declare.Refused(value.Bool(false), schedule.Unsupported()...), offline...)...)},
		{Run: absent, Spec: declare.Spec("schedule.absent", "Have no such entry in the minion's schedule.", subject, []function.Param{persist}, offline...)},
	}
}

func present(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
	exists, err := has(ctx, call)
	switch {
	case err != nil:
		return oldstate.Result{}, err
	case exists:
		return change(ctx, call, "schedule.modify", schedule.Given(call.Args), "")
	default:
		return change(ctx, call, "schedule.add", schedule.Given(call.Args), "added")
	}
}

func absent(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
	if exists, err := has(ctx, call); err != nil || !exists {
		return oldstate.Unchanged(fmt.Sprintf("Job %s is not in the schedule", call.Name)), err
	}
	return change(ctx, call, "schedule.delete", value.NewMap(), "removed")
}

func has(ctx context.Context, call *oldstate.Call) (bool, error) {
	entry, _, err := call.Scope.Call(ctx, "schedule.is_enabled", []value.Value{value.Text(call.Name)}, nil)
	return err == nil && value.Truthy(entry), err
}

// change calls a function. expected is its change, for one that reports none in a test.
func change(ctx context.Context, call *oldstate.Call, name string, options *value.Map, expected string) (oldstate.Result, error) {
	options.Set("test", value.Bool(call.Test)).Set("persist", value.Bool(call.Bool("persist")))
	returned, retcode, err := call.Scope.Call(ctx, name, []value.Value{value.Text(call.Name)}, options)
	if err != nil {
		return oldstate.Result{}, err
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
		return oldstate.Result{}, errors.New(value.Str(comment))
	case changes.Len() == 0:
		return oldstate.Unchanged(value.Str(comment)), nil
	case call.Test:
		return oldstate.WouldChange(changes, value.Str(comment)), nil
	default:
		return oldstate.Changed(changes, value.Str(comment)), nil
	}
}
