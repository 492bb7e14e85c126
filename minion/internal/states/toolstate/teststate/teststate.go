// Package teststate has the test.* states, which change nothing on the host.
package teststate

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/states/toolstate/declare"
)

const subject = "Any text."

// Functions returns the package's state functions.
func Functions() []oldstate.Function {
	comment := function.Param{Name: "comment", Help: "The comment to report."}
	fixed := func(name, help string, outcome oldstate.Outcome, changes bool) oldstate.Function {
		return oldstate.Function{
			Spec: declare.Spec(name, help, subject, []function.Param{comment}),
			Run: func(_ context.Context, call *oldstate.Call) (oldstate.Result, error) {
				result := pretend(call, outcome, changes)
				if result.Comment == "" {
					result.Comment = map[oldstate.Outcome]string{oldstate.Succeeded: "Success!", oldstate.Failed: "Failure!"}[outcome]
				}
				return result, nil
			},
			React: func(_ context.Context, call *oldstate.Call) (oldstate.Result, error) {
				return reaction(call, call.Text("comment")), nil
			},
		}
	}
	react := func(_ context.Context, call *oldstate.Call) (oldstate.Result, error) { return reaction(call, ""), nil }
	yes := value.Bool(true)

	return []oldstate.Function{
		fixed("test.nop", "Do nothing, as a point for requisites.", oldstate.Succeeded, false),
		fixed("test.succeed_without_changes", "Succeed.", oldstate.Succeeded, false),
		fixed("test.succeed_with_changes", "Succeed, and report a change.", oldstate.Succeeded, true),
		fixed("test.fail_without_changes", "Fail.", oldstate.Failed, false),
		fixed("test.fail_with_changes", "Fail, and report a change.", oldstate.Failed, true),
		{
			Spec: declare.Spec("test.configurable_test_state", "Report what the arguments say.", subject, []function.Param{
				{Name: "changes", Type: function.Any, Default: yes, Help: "Whether to report a change: True, False or Random."},
				{Name: "result", Type: function.Any, Default: yes, Help: "Whether to succeed: True, False or Random."},
				comment,
				{Name: "warnings", Type: function.Any, Help: "A warning to report, or a list of them."},
			}),
			Run: configurable, React: configurableReaction,
		},
		{
			Spec: declare.Spec("test.show_notification", "Show a text as the comment.", subject, []function.Param{
				{Name: "text", Type: function.Any, Required: true, Help: "The text."},
			}),
			Run: func(_ context.Context, call *oldstate.Call) (oldstate.Result, error) {
				return oldstate.Unchanged(strings.Join(texts(call.Value("text")), "\n")), nil
			},
			React: react,
		},
		{Spec: declare.Spec("test.check_pillar", "Fail unless the pillar has some keys.", subject, pillarParams()), Run: checkPillar, React: react},
	}
}

func pretend(call *oldstate.Call, outcome oldstate.Outcome, changes bool) oldstate.Result {
	result := oldstate.Result{Outcome: outcome, Comment: call.Text("comment")}
	if changes {
		result.Changes = value.NewMap().Set("testing",
			value.NewMap().Set("old", value.Text("Unchanged")).Set("new", value.Text("Something pretended to change")))
		if call.Test {
			result.Outcome = oldstate.Pending
		}
	}
	return result
}

func reaction(call *oldstate.Call, comment string) oldstate.Result {
	changes := value.NewMap().Set("Requisites with changes", value.TextList(call.Triggers))
	return oldstate.Changed(changes, cmp.Or(comment, "A watched state has changed"))
}

func configurable(_ context.Context, call *oldstate.Call) (oldstate.Result, error) {
	changes, err := choice(call, "changes")
	if err != nil {
		return oldstate.Result{}, err
	}
	succeeds, err := choice(call, "result")
	if err != nil {
		return oldstate.Result{}, err
	}
	outcome := oldstate.Failed
	if succeeds || call.Test {
		outcome = oldstate.Succeeded
	}
	result := pretend(call, outcome, changes)
	result.Warnings = texts(call.Value("warnings"))
	return result, nil
}

// configurableReaction lets the arguments rule here too, so `changes: False` stays quiet.
func configurableReaction(_ context.Context, call *oldstate.Call) (oldstate.Result, error) {
	result := reaction(call, call.Text("comment"))
	if call.Value("changes") == value.Bool(false) {
		result.Changes = nil
	}
	if call.Value("result") == value.Bool(false) {
		result.Outcome = oldstate.Failed
	}
	return result, nil
}

func choice(call *oldstate.Call, name string) (bool, error) {
	given := call.Value(name)
	if flag, ok := given.(value.Bool); ok {
		return bool(flag), nil
	}
	if strings.EqualFold(value.Str(given), "random") {
		return rand.IntN(2) == 0, nil
	}
	return false, fmt.Errorf("%s must be True, False or Random", name)
}

// texts reads one text or a list of them. Commas do not part a text.
func texts(given value.Value) (list []string) {
	items := []value.Value{given}
	if several, ok := given.(*value.List); ok {
		items = several.Items
	}
	for _, item := range slices.DeleteFunc(slices.Clone(items), func(item value.Value) bool { return item == value.None{} }) {
		list = append(list, value.Str(item))
	}
	return list
}
