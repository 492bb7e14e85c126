package test

import (
	"slices"
	"strings"
	"testing"

	"brine/internal/state"
	"brine/minion/internal/module/moduletest"

	"brine/internal/value"
)

func TestOutcomes(t *testing.T) {
	bed := moduletest.New(t, Module())
	for _, c := range []struct {
		function, arguments string
		tested, applied     state.Outcome
		changes             int
	}{
		{"test.nop", "", state.Succeeded, state.Succeeded, 0},
		{"test.succeed_without_changes", "", state.Succeeded, state.Succeeded, 0},
		{"test.succeed_with_changes", "", state.Pending, state.Succeeded, 1},
		{"test.fail_without_changes", "", state.Failed, state.Failed, 0},
		{"test.fail_with_changes", "", state.Pending, state.Failed, 1},
		{"test.configurable_test_state", "", state.Pending, state.Succeeded, 1},
		{"test.configurable_test_state", "changes: False, result: False", state.Succeeded, state.Failed, 0},
		{"test.configurable_test_state", "changes: often", state.Failed, state.Failed, 0},
		{"test.show_notification", "text: hello", state.Succeeded, state.Succeeded, 0},
		{"test.show_notification", "", state.Failed, state.Failed, 0},
	} {
		arguments := "{name: x, " + c.arguments + "}"
		tested, applied := bed.Test(c.function, arguments), bed.Apply(c.function, arguments)
		if tested.Outcome != c.tested || applied.Outcome != c.applied || tested.Changes.Len() != c.changes || applied.Changes.Len() != c.changes {
			t.Errorf("%s %s: tested %+v, applied %+v", c.function, arguments, tested, applied)
		}
	}
}

func TestCommentsWarningsAndReactions(t *testing.T) {
	bed := moduletest.New(t, Module())
	got := bed.Apply("test.configurable_test_state", "{name: x, comment: said, warnings: 'one, whole'}")
	if got.Comment != "said" || !slices.Equal(got.Warnings, []string{"one, whole"}) {
		t.Errorf("got %+v", got)
	}
	if got := bed.Apply("test.show_notification", "{name: x, text: [a, b]}"); got.Comment != "a\nb" {
		t.Errorf("got %+v", got)
	}
	if got := bed.React("test.nop", "name: x", false); value.Repr(got.Changes) != "{'Requisites with changes': []}" {
		t.Errorf("got %+v", got)
	}
	if got := bed.React("test.configurable_test_state", "{name: x, changes: False}", false); got.Changes.Len() != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestCheckPillar(t *testing.T) {
	bed := moduletest.New(t, Module())
	bed.Scope.Pillar.Set("db", value.NewMap().Set("port", value.Int(5432)).Set("password", value.Text("hush")).Set("host", value.None{}))
	if got := bed.Apply("test.check_pillar", "{name: x, dictionary: db, integer: ['db:port'], string: 'db:password'}"); got.Outcome != state.Succeeded {
		t.Errorf("got %+v", got)
	}
	got := bed.Apply("test.check_pillar", "{name: x, present: ['db:host', web], listing: 'db:password'}")
	if got.Outcome != state.Failed || strings.Count(got.Comment, "\n") != 2 || strings.Contains(got.Comment, "hush") {
		t.Errorf("got %+v", got)
	}
}
