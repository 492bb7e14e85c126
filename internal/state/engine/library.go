package engine

import (
	"context"

	"brine/internal/function"
	"brine/internal/state"
)

// Library is the state functions of a run, by name.
type Library struct {
	functions map[string]*state.Function[*state.Turn]
	specs     []*function.Spec
}

// NewLibrary returns a library whose functions each get the host that is made for their turn.
func NewLibrary[H any](functions []state.Function[H], host func(*state.Turn) H) *Library {
	onHost := func(plan state.Planner[H]) state.Planner[*state.Turn] {
		if plan == nil {
			return nil
		}
		return func(ctx context.Context, turn *state.Turn, args function.Args) (state.Plan, error) {
			return plan(ctx, host(turn), args)
		}
	}
	library := &Library{functions: map[string]*state.Function[*state.Turn]{}}
	for _, each := range functions {
		bound := &state.Function[*state.Turn]{Spec: each.Spec, Plan: onHost(each.Plan), React: onHost(each.React)}
		library.functions[each.Name], library.specs = bound, append(library.specs, &bound.Spec)
	}
	return library
}
