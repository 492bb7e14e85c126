package test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"brine/internal/function"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
)

func states() module.States {
	return module.States{
		fixed("test.nop", "Do nothing, as a point for requisites.", state.Succeeded, false),
		fixed("test.succeed_without_changes", "Succeed.", state.Succeeded, false),
		fixed("test.succeed_with_changes", "Succeed, and report a change.", state.Succeeded, true),
		fixed("test.fail_without_changes", "Fail.", state.Failed, false),
		fixed("test.fail_with_changes", "Fail, and report a change.", state.Failed, true),
		state.DefineWatcher(function.Spec{
			Name: "test.configurable_test_state", Help: "Report what the arguments say.",
			Example: "{name: trial, changes: False, comment: As expected}",
		}, configurable, configurableReaction),
		state.DefineWatcher(function.Spec{
			Name: "test.show_notification", Help: "Show a text as the comment.",
			Example: "{name: reminder, text: Reboot this host soon}",
		}, notify, react[notificationArgs]),
		state.DefineWatcher(function.Spec{
			Name: "test.check_pillar", Help: "Fail unless the pillar has some keys.",
			Example: "{name: settings, string: ['db:host'], integer: ['db:port']}", Traits: function.CallsOthers,
		}, checkPillar, react[checkPillarArgs]),
	}
}

// pretend returns a plan that only reports results. These states exist to give the results
// that Salt's do, in a test too, and some of those are not what an honest plan would give.
func pretend(tested, applied state.Result) state.Plan {
	return state.Plan{
		DryRun: func(context.Context) (state.Result, error) { return tested, nil },
		Apply:  func(context.Context) (state.Result, error) { return applied, nil },
	}
}

// pretendToChange returns a plan that reports a change, and then has the outcome.
func pretendToChange(outcome state.Outcome, comment string) state.Plan {
	changes := value.NewMap().Set("testing",
		value.NewMap().Set("old", value.Text("Unchanged")).Set("new", value.Text("Something pretended to change")))
	return state.Plan{Changes: changes, Comment: comment, Apply: func(context.Context) (state.Result, error) {
		return state.Result{Outcome: outcome, Changes: changes, Comment: comment}, nil
	}}
}

func reaction(host *module.Host, comment string) state.Result {
	changes := value.NewMap().Set("Requisites with changes", value.TextList(host.Triggers))
	return state.Changed(changes, cmp.Or(comment, "A watched state has changed"))
}

func react[A any](_ context.Context, host *module.Host, _ *A) (state.Plan, error) {
	return pretend(reaction(host, ""), reaction(host, "")), nil
}

type nameArgs struct {
	Name string `arg:"name,required" help:"Any text."`
}

type commentArgs struct {
	nameArgs
	Comment string `arg:"comment" help:"The comment to report."`
}

func fixed(name, help string, outcome state.Outcome, changes bool) module.State {
	plan := func(_ context.Context, _ *module.Host, args *commentArgs) (state.Plan, error) {
		comment := cmp.Or(args.Comment, "Success!")
		if outcome == state.Failed {
			comment = cmp.Or(args.Comment, "Failure!")
		}
		switch {
		case changes:
			return pretendToChange(outcome, comment), nil
		case outcome == state.Failed:
			return state.Plan{}, errors.New(comment)
		default:
			return state.NoChange(comment), nil
		}
	}
	return state.DefineWatcher(function.Spec{Name: name, Help: help, Example: "{name: trial}"}, plan,
		func(_ context.Context, host *module.Host, args *commentArgs) (state.Plan, error) {
			result := reaction(host, args.Comment)
			return pretend(result, result), nil
		})
}

type configurableArgs struct {
	commentArgs
	Changes  value.Value        `arg:"changes" default:"true" help:"Whether to report a change: True, False or Random."`
	Result   value.Value        `arg:"result" default:"true" help:"Whether to succeed: True, False or Random."`
	Warnings function.OneOrMore `arg:"warnings" help:"A warning to report, or a list of them."`
}

func configurable(_ context.Context, host *module.Host, args *configurableArgs) (state.Plan, error) {
	changes, err := choice("changes", args.Changes)
	if err != nil {
		return state.Plan{}, err
	}
	succeeds, err := choice("result", args.Result)
	if err != nil {
		return state.Plan{}, err
	}
	host.Warn(texts(args.Warnings)...)
	outcome := state.Failed
	if succeeds {
		outcome = state.Succeeded
	}
	if changes {
		return pretendToChange(outcome, args.Comment), nil
	}
	return pretend(state.Unchanged(args.Comment), state.Result{Outcome: outcome, Comment: args.Comment}), nil
}

// configurableReaction obeys the arguments too, so that `changes: False` reports no change.
func configurableReaction(_ context.Context, host *module.Host, args *configurableArgs) (state.Plan, error) {
	result := reaction(host, args.Comment)
	if args.Changes == value.Bool(false) {
		result.Changes = nil
	}
	if args.Result == value.Bool(false) {
		result.Outcome = state.Failed
	}
	return pretend(result, result), nil
}

func choice(name string, given value.Value) (bool, error) {
	if flag, ok := given.(value.Bool); ok {
		return bool(flag), nil
	}
	if strings.EqualFold(value.Str(given), "random") {
		return rand.IntN(2) == 0, nil
	}
	return false, fmt.Errorf("%s must be True, False or Random", name)
}

type notificationArgs struct {
	nameArgs
	Text function.OneOrMore `arg:"text,required" help:"The text."`
}

func notify(_ context.Context, _ *module.Host, args *notificationArgs) (state.Plan, error) {
	return state.NoChange(strings.Join(texts(args.Text), "\n")), nil
}

// texts leaves out the items that are None.
func texts(items function.OneOrMore) (list []string) {
	for _, item := range items {
		if item != (value.None{}) {
			list = append(list, value.Str(item))
		}
	}
	return list
}
