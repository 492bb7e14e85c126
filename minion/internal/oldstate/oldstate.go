// Package oldstate carries the modules that do not have their structs and plans yet. It goes with the last of them.
package oldstate

import (
	"context"

	"brine/internal/function"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/registry"
)

type Function struct {
	function.Spec
	Run, React func(ctx context.Context, call *Call) (Result, error)
}

type Call struct {
	function.Args
	*module.Host
	Name string
	Test bool
}

type (
	Result       = state.Result
	Outcome      = state.Outcome
	RequiredFile = state.RequiredFile
)

const (
	Succeeded = state.Succeeded
	Failed    = state.Failed
	Pending   = state.Pending
)

var Unchanged, Changed, WouldChange = state.Unchanged, state.Changed, state.WouldChange

func Shared[T any](run *state.Run) *T { return state.Shared[T](run) }

func States(old []Function) (states module.States) {
	adapt := func(run func(context.Context, *Call) (Result, error)) state.Planner[*module.Host] {
		if run == nil {
			return nil
		}
		return func(_ context.Context, host *module.Host, args function.Args) (state.Plan, error) {
			with := func(test bool) func(context.Context) (Result, error) {
				return func(ctx context.Context) (Result, error) {
					return run(ctx, &Call{Args: args, Host: host, Name: args.Text("name"), Test: test})
				}
			}
			return state.Plan{Apply: with(false), DryRun: with(true)}, nil
		}
	}
	for _, f := range old {
		states = append(states, module.State{Spec: f.Spec, Plan: adapt(f.Run), React: adapt(f.React)})
	}
	return states
}

func Functions(old []registry.Function) (functions module.Functions) {
	for _, f := range old {
		functions = append(functions, module.Function{Spec: f.Spec, Run: func(ctx context.Context, call *module.Call, args function.Args) (value.Value, error) {
			call.Args = args
			return f.Run(ctx, call)
		}})
	}
	return functions
}
