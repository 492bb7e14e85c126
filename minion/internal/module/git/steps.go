package git

import (
	"context"
	"strings"

	"brine/internal/secret"
	"brine/internal/state"
	"brine/internal/value"
)

// step is one change to a clone.
type step struct {
	run func(ctx context.Context) error
	// report, which may be nil, describes the change. In a real run it is called
	// after run, so it can use what that learnt, such as the full id of a commit.
	report func(changes changes)
}

func (c *clone) add(run func(context.Context) error, report func(changes)) {
	c.steps = append(c.steps, step{run, report})
}

// preview describes the steps without taking them.
func (c *clone) preview() state.Result {
	planned := changes{value.NewMap()}
	for _, step := range c.steps {
		if step.report != nil {
			step.report(planned)
		}
	}
	if planned.Len() == 0 {
		return state.Unchanged(c.comment("is up to date"))
	}
	return state.WouldChange(planned.Map, c.comment("would be brought up to date"))
}

// apply takes the steps, until one fails.
func (c *clone) apply(ctx context.Context) (state.Result, error) {
	made := changes{value.NewMap()}
	for _, step := range c.steps {
		if err := step.run(ctx); err != nil {
			return state.Changed(made.Map, ""), err
		}
		if step.report != nil {
			step.report(made)
		}
	}
	if made.Len() == 0 {
		return state.Unchanged(c.comment("is up to date")), nil
	}
	return state.Changed(made.Map, c.comment("was brought up to date")), nil
}

func (c *clone) comment(verdict string) string {
	return strings.Join(append([]string{c.target + " " + verdict}, c.notes...), "\n")
}

// changes are those of the state's result.
type changes struct{ *value.Map }

// text adds a change from one text to another. An empty one is None.
func (c changes) text(what, before, after string) {
	orNone := func(text string) value.Value {
		if text == "" {
			return value.None{}
		}
		return value.TextOrBytes(secret.RedactURLs(text))
	}
	if before != after {
		c.Set(what, value.NewMap().Set("old", orNone(before)).Set("new", orNone(after)))
	}
}

// names adds a list, unless it is empty.
func (c changes) names(what string, names []string) {
	list := value.NewList()
	for _, name := range names {
		list.Items = append(list.Items, value.TextOrBytes(name))
	}
	if len(names) > 0 {
		c.Set(what, list)
	}
}
