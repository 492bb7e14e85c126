// Package state is the contract between the engine and the state functions.
//
// A state function only reads. It compares the host with its arguments and returns a Plan: what would change, and an
// Apply that changes it. It never learns whether the run is a test. The engine asks for the plan at the state's turn,
// and calls Apply only in a real run, so a state cannot forget test=True.
//
//	func present(ctx context.Context, host *module.Host, args *presentArgs) (state.Plan, error) {
//		if current == args.Value {
//			return state.NoChange("It is set"), nil
//		}
//		return state.Change(changes, "It would be set", "It was set", func(ctx context.Context) error { ... }), nil
//	}
//
//	state.Define(function.Spec{Name: "sysctl.present", Help: "...", Example: "{name: vm.swappiness, value: 10}"}, present)
//
// The struct of arguments has the tags of package function, and its first field is name. A state that declares
// one of the arguments that every state takes, as file.managed does check_cmd, gets it in place of the engine.
package state

import (
	"context"

	"brine/internal/function"
)

// Function brings one thing into the state that its arguments describe. H is what it works on.
type Function[H any] struct {
	function.Spec
	Plan Planner[H]
	// React, if set, plans the answer to a change in a watched state. It is used if Plan has changed nothing.
	React Planner[H]
}

// Planner changes nothing. An error fails the state, in a test too, with its text as the comment.
type Planner[H any] func(ctx context.Context, host H, args function.Args) (Plan, error)

// Define returns a state function whose arguments are the fields of the struct that A points to.
func Define[H, A any](spec function.Spec, plan func(context.Context, H, A) (Plan, error)) Function[H] {
	spec = function.Declare[A](spec)
	spec.Params, spec.Options = nil, append(spec.Params, spec.Options...)
	return Function[H]{Spec: spec, Plan: planner(plan)}
}

// DefineWatcher is Define for a state that can watch others, and react when they change.
func DefineWatcher[H, A any](spec function.Spec, plan, react func(context.Context, H, A) (Plan, error)) Function[H] {
	defined := Define(spec, plan)
	defined.React = planner(react)
	return defined
}

func planner[H, A any](plan func(context.Context, H, A) (Plan, error)) Planner[H] {
	return func(ctx context.Context, host H, args function.Args) (Plan, error) {
		return plan(ctx, host, function.Struct[A](args))
	}
}
