package engine_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"brine/internal/state"
	"brine/internal/state/engine"
	"brine/internal/value"
)

func TestOnlyARealRunAppliesAPlan(t *testing.T) {
	applied := false
	change := state.Change(value.NewMap().Set("a", value.Int(1)), "would", "did", func(context.Context) error {
		applied = true
		return nil
	})
	unmet, asking, partial := change, change, change
	housekeeping := change
	housekeeping.Housekeeping = true
	partial.Failure = errors.New("one part")
	unmet.Unmet = errors.New("no user")
	asking.DryRun = func(context.Context) (state.Result, error) { return state.Unchanged("asked"), nil }
	for _, each := range []struct {
		plan state.Plan
		test bool
		want string
	}{
		{state.NoChange("fine"), true, "0 0 fine false"}, {state.NoChange("fine"), false, "0 0 fine false"},
		{change, true, "2 1 would false"}, {change, false, "0 1 did true"},
		{unmet, true, "2 1 would false"}, {unmet, false, "1 0 no user false"},
		{asking, true, "0 0 asked false"}, {asking, false, "0 1 did true"},
		{housekeeping, true, "0 0 would false"}, {housekeeping, false, "0 1 did true"},
		{partial, true, "1 1 one part false"}, {partial, false, "1 1 one part true"},
	} {
		turn, released := &state.Turn{}, false
		applied = false
		got := engine.Perform(t.Context(), turn, each.test, func(context.Context) (state.Plan, error) {
			turn.Warn("careful", "careful")
			turn.Defer(func() { released = true })
			return each.plan, nil
		})
		equal(t, fmt.Sprintf("%d %d %s %v", got.Outcome, got.Changes.Len(), got.Comment, applied), each.want)
		equal(t, fmt.Sprint(got.Warnings, released), "[careful] true")
	}
}
