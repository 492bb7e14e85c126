package pkg

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/system/packages"
)

// maxNamesShown bounds the packages that a line of a comment lists.
const maxNamesShown = 20

// report returns a function's changes, or an error that ends with them.
func report(changes packages.Changes, err error) (value.Value, error) {
	if err == nil {
		return changesValue(changes), nil
	}
	if len(changes) == 0 {
		return nil, err
	}
	var lines strings.Builder
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		change := changes[name]
		fmt.Fprintf(&lines, "\n  %s: %s -> %s", name, cmp.Or(change.Old, "absent"), cmp.Or(change.New, "absent"))
	}
	return nil, fmt.Errorf("%w\n\nChanges that were made:%s", err, lines.String())
}

// changesValue returns {name: {old, new}}.
func changesValue(changes packages.Changes) *value.Map {
	return sortedMap(changes, func(change packages.Change) value.Value {
		return value.NewMap().Set("old", value.TextOrBytes(change.Old)).Set("new", value.TextOrBytes(change.New))
	})
}

func sortedMap[T any](items map[string]T, convert func(T) value.Value) *value.Map {
	result := value.NewMap()
	for _, name := range slices.Sorted(maps.Keys(items)) {
		result.Put(value.TextOrBytes(name), convert(items[name]))
	}
	return result
}

// summary collects the changes and the comment of a state.
type summary struct {
	changes packages.Changes
	lines   []string
}

func newSummary() *summary { return &summary{changes: packages.Changes{}} }

// list adds a line to the comment, unless there are no names.
func (s *summary) list(label string, names []string) {
	if len(names) > maxNamesShown {
		names = append(slices.Clone(names[:maxNamesShown]), fmt.Sprintf("and %d more", len(names)-maxNamesShown))
	}
	if len(names) > 0 {
		s.lines = append(s.lines, label+": "+strings.Join(names, ", "))
	}
}

// predict adds the packages that would be installed, removed or purged.
func (s *summary) predict(action string, names []string) {
	for _, name := range names {
		s.changes[name] = packages.Change{New: action}
	}
	s.list("Would be "+action, names)
}

func (s *summary) result() state.Result {
	return state.Changed(changesValue(s.changes), strings.Join(s.lines, "\n"))
}

// plan returns a plan that predicts this summary. It drops apply if there are no changes.
func (s *summary) plan(apply func(ctx context.Context, done *summary) error) state.Plan {
	predicted := s.result()
	if len(s.changes) == 0 {
		return state.NoChange(predicted.Comment)
	}
	return state.Plan{Changes: predicted.Changes, Comment: predicted.Comment, Apply: summarized(apply)}
}

// summarized returns an Apply that reports what apply has done, also if it then fails.
func summarized(apply func(ctx context.Context, done *summary) error) func(context.Context) (state.Result, error) {
	return func(ctx context.Context) (state.Result, error) {
		done := newSummary()
		err := apply(ctx, done)
		return done.result(), err
	}
}
