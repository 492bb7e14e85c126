package engine

import (
	"cmp"
	"context"
	"errors"

	"brine/internal/state"
)

// Perform plans one state and, unless this is a test, applies the plan. It is the only place where test=True decides
// whether a host is changed.
func Perform(ctx context.Context, turn *state.Turn, test bool, plan func(context.Context) (state.Plan, error)) (result state.Result) {
	defer func() { result.Warnings = append(turn.End(), result.Warnings...) }()
	planned, err := plan(ctx)
	switch {
	case err != nil:
	case test && planned.Unmet != nil:
		const lacks = "This would be applied if an earlier state provides what it lacks: "
		result = state.WouldChange(planned.Changes, cmp.Or(planned.Comment, lacks+planned.Unmet.Error()))
	case planned.Unmet != nil:
		err = planned.Unmet
	case test && planned.DryRun != nil:
		result, err = planned.DryRun(ctx)
	case planned.Apply == nil, test && planned.Housekeeping:
		result = state.Unchanged(planned.Comment)
	case test:
		result = state.WouldChange(planned.Changes, planned.Comment)
	default:
		result, err = planned.Apply(ctx)
	}
	if test {
		result.Warnings = append(result.Warnings, planned.Warnings...)
	}
	if err = errors.Join(planned.Failure, err); err != nil {
		result.Outcome, result.Comment = state.Failed, err.Error()
		if ctx.Err() != nil {
			result.Comment = "Stopped, because the run was cancelled: " + result.Comment
		}
	}
	return result
}
