package extension

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/oldstate"
)

func (m *Manager) stateFunction(e *entry, name string) oldstate.Function {
	d := e.description.Functions[name]
	f := oldstate.Function{
		Spec: function.Spec{Name: e.Name + "." + name, Help: cmp.Or(d.Help, "A state of "+e.Source+"."), Options: d.params},
		Run: func(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
			// A verb of its own, so that a program that knows nothing of tests fails instead of acting.
			if call.Test {
				return m.runState(ctx, call, e, "test", name)
			}
			return m.runState(ctx, call, e, "run", name)
		},
	}
	if d.React {
		f.React = func(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
			if call.Test {
				return oldstate.WouldChange(value.NewMap().Set("react", value.Bool(true)), "It would react to the changes that it watches"), nil
			}
			return m.runState(ctx, call, e, "react", name)
		}
	}
	return f
}

func (m *Manager) runState(ctx context.Context, call *oldstate.Call, e *entry, verb, name string) (oldstate.Result, error) {
	in, err := e.prepare(verb, name, call.Args)
	if err != nil {
		return oldstate.Result{}, err
	}
	e.description.Functions[name].addUses(in.input, call.Scope)
	in.input.Set("triggers", value.TextList(call.Triggers))
	in.maxOutput, in.live = call.MaxOutput, call.Live
	ended, err := m.run(ctx, call.Tree, e, in)
	if err != nil {
		return oldstate.Result{}, e.blame(err)
	}
	answer, err := parseOutput(ended)
	if err != nil {
		return oldstate.Result{}, e.blame(err)
	}
	result, err := readResult(answer, call.Test)
	if result.Outcome != oldstate.Failed {
		err = cmp.Or(exitError(ended), err)
	}
	return result, e.blame(err)
}

var errNoResult = errors.New(`a state answers with an object whose "result" is true or false, or null in a test`)

func readResult(answer value.Value, test bool) (result oldstate.Result, err error) {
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
			err = fmt.Errorf(`%.80q in its answer is not "result", "changes" as an object, or "comment" as text`, value.Str(key))
		}
	}
	switch outcome, _ := fields.Get("result"); {
	case outcome == value.Bool(false):
		result.Outcome = oldstate.Failed
	case test && (outcome == value.None{} || outcome == value.Bool(true) && result.Changes.Len() > 0):
		result.Outcome = oldstate.Pending
	case outcome != value.Bool(true):
		err = errNoResult
	}
	return result, err
}
