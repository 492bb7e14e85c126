package extension

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"brine/internal/state"
	"brine/minion/internal/module"

	"brine/internal/function"
	"brine/internal/value"
)

// stateFunction returns a state that leaves the comparing to the program, which alone knows what it would change.
// A test has a verb of its own, so that a program that knows nothing of tests fails instead of acting.
func (m *Manager) stateFunction(e *entry, name string) module.State {
	d := e.description.Functions[name]
	with := func(verb string, host *module.Host, args function.Args) func(context.Context) (state.Result, error) {
		return func(ctx context.Context) (state.Result, error) { return m.runState(ctx, host, args, e, verb, name) }
	}
	declared := module.State{
		Spec: function.Spec{
			Name: e.Name + "." + name, Help: cmp.Or(d.Help, "A state of "+e.Source+"."), Options: d.params,
		},
		Plan: func(_ context.Context, host *module.Host, args function.Args) (state.Plan, error) {
			return state.Plan{DryRun: with("test", host, args), Apply: with("run", host, args)}, nil
		},
	}
	if d.React {
		declared.React = func(_ context.Context, host *module.Host, args function.Args) (state.Plan, error) {
			return state.Plan{
				Changes: value.NewMap().Set("react", value.Bool(true)),
				Comment: "It would react to the changes that it watches", Apply: with("react", host, args),
			}, nil
		}
	}
	return declared
}

func (m *Manager) runState(
	ctx context.Context, host *module.Host, args function.Args, e *entry, verb, name string,
) (state.Result, error) {
	in, err := e.prepare(verb, name, args)
	if err != nil {
		return state.Result{}, err
	}
	e.description.Functions[name].addUses(in.input, host.Scope)
	in.input.Set("triggers", value.TextList(host.Triggers))
	in.maxOutput, in.live = host.MaxOutput, host.Live
	ended, err := m.run(ctx, host.Tree, e, in)
	if err != nil {
		return state.Result{}, e.blame(err)
	}
	answer, err := parseOutput(ended)
	if err != nil {
		return state.Result{}, e.blame(err)
	}
	result, err := readResult(answer, verb == "test")
	if result.Outcome != state.Failed {
		err = cmp.Or(exitError(ended), err)
	}
	return result, e.blame(err)
}

var errNoResult = errors.New(`a state answers with an object whose "result" is true or false, or null in a test`)

func readResult(answer value.Value, test bool) (result state.Result, err error) {
	fields, _ := answer.(*value.Map)
	for key, item := range fields.All() {
		ok := true
		switch value.Str(key) {
		case "result", "name":
		case "changes":
			result.Changes, ok = item.(*value.Map)
		case "comment":
			_, ok = item.(value.Text)
			result.Comment = value.Str(item)
		default:
			ok = false
		}
		if !ok {
			err = fmt.Errorf(`%.80q in its answer is not "result", "changes" as an object, or "comment" as text`,
				value.Str(key))
		}
	}
	switch outcome, _ := fields.Get("result"); {
	case outcome == value.Bool(false):
		result.Outcome = state.Failed
	case test && (outcome == value.None{} || outcome == value.Bool(true) && result.Changes.Len() > 0):
		result.Outcome = state.Pending
	case outcome != value.Bool(true):
		err = errNoResult
	}
	return result, err
}
