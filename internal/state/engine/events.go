package engine

import (
	"context"
	"slices"

	"brine/internal/language/sls"
	"brine/internal/value"
)

// fire sends the result of a state that has fire_event. A fault is a warning: the state itself has been applied.
func (e *engine) fire(ctx context.Context, s *sls.State, result *outcome, entry *value.Map) {
	// A reaction to the event would change things, which a test must not.
	if s.FireEvent == "" || e.Fire == nil || e.Test || s.Test || result.unreached || ctx.Err() != nil {
		return
	}
	if err := e.Fire(s.FireEvent, entry); err != nil {
		entry.Set("warnings", value.TextList(append(slices.Clone(result.Warnings), "fire_event failed: "+err.Error())))
	}
}
