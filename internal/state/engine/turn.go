package engine

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"strings"
	"time"

	"brine/internal/function"
	"brine/internal/language/sls"
	"brine/internal/state"
	"brine/internal/value"
)

// turn is one state's time to run.
type turn struct {
	*sls.State
	function  *state.Function[*state.Turn]
	lacksUser func(context.Context, string) bool
	run       *state.Run
	triggers  []string
	test      bool
	// reacting is set once it is the reaction that counts, and not the function itself.
	reacting bool
	// calls counts the uses of either.
	calls    int
	warnings []string
}

func (e *engine) newTurn(s *sls.State, triggers []string) *turn {
	return &turn{
		State: s, function: e.Library.functions[s.FullFunction()], lacksUser: e.LacksUser, run: e.Run,
		triggers: triggers, test: e.Test || s.Test,
	}
}

// retry makes the attempts that the state asks for.
func (t *turn) retry(ctx context.Context) *outcome {
	started := time.Now()
	result := t.attempt(ctx)
	if t.Retry != nil && t.test {
		result.Comment = strings.TrimSpace(fmt.Sprintf("%s\nThe state would have up to %d attempts, %s apart", result.Comment, t.Retry.Attempts, t.Retry.Interval))
	}
	var history strings.Builder
	for attempts := 1; t.wantsAgain(result, attempts) && pause(ctx, t.Retry.Interval+rand.N(t.Retry.Splay+1)); attempts++ {
		if attempts <= maxNamed {
			fmt.Fprintf(&history, "Attempt %d %s: %.2000s\n", attempts, result.word(), result.Comment)
		}
		earlier := result
		// States that watch this one must learn of a change that an earlier attempt made.
		if result = t.attempt(ctx); !result.changed() {
			result.Changes = earlier.Changes
		}
	}
	result.Comment = history.String() + result.Comment
	result.started, result.duration, result.calls = started, time.Since(started), t.calls
	return result
}

func (t *turn) wantsAgain(result *outcome, attempts int) bool {
	return t.Retry != nil && !t.test && !result.guarded && attempts < t.Retry.Attempts && (result.Outcome != state.Failed) != t.Retry.Until
}

func pause(ctx context.Context, length time.Duration) (completed bool) {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// attempt runs the conditions, the function, the reaction and check_cmd. A panic fails this state alone.
func (t *turn) attempt(ctx context.Context) (result *outcome) {
	t.calls++
	t.warnings = nil
	defer func() {
		if cause := recover(); cause != nil {
			t.run.Scope.Log.Error().Str("state", t.function.Name).Str("panic", fmt.Sprint(cause)).Str("stack", string(debug.Stack())).Msg("a state panicked")
			result = failure("%s failed on a fault in Brine: %v. The minion's log has the details.", t.function.Name, cause)
		}
		result.Warnings = append(t.warnings, result.Warnings...)
	}()
	switch reason, err := t.reasonToSkip(ctx); {
	case ctx.Err() != nil:
		return cancelled()
	case err != nil:
		return failure("%v", err)
	case reason != "":
		result = &outcome{Result: state.Unchanged(reason), guarded: true}
	default:
		result = t.runAndReact(ctx)
	}
	// A test run has not made the change that the commands would look for.
	if len(t.CheckCommands) > 0 && !t.test && ctx.Err() == nil {
		t.check(ctx, result)
	}
	return result
}

func (t *turn) runAndReact(ctx context.Context) *outcome {
	if t.function.Is(function.OnlyReacts) && len(t.triggers) == 0 && t.HasBadValue {
		return &outcome{Result: state.Unchanged("")}
	}
	if !t.reacting {
		result := t.call(ctx, t.function.Plan)
		if len(t.triggers) == 0 || t.function.React == nil || result.changed() || result.Outcome == state.Failed {
			return result
		}
		if ctx.Err() != nil {
			return cancelled()
		}
		t.reacting = true
		t.calls++
	}
	return t.call(ctx, t.function.React)
}

func (t *turn) call(ctx context.Context, planner state.Planner[*state.Turn]) *outcome {
	arguments, err := sls.Fill(ctx, t.run.Scope, t.Arguments)
	if err != nil {
		return failure("%v", err)
	}
	args, err := sls.Bind(&t.function.Spec, arguments)
	if err != nil {
		return failure("%v", err)
	}
	own := &state.Turn{Run: t.run, ID: t.ID, File: t.File, RequiredFiles: requiredFiles(t.State), Triggers: t.triggers}
	own.File.Env = cmp.Or(t.Env, own.File.Env)
	name, _ := arguments.Get("name")
	plan := func(ctx context.Context) (state.Plan, error) { return planner(ctx, own, args) }
	return &outcome{name: value.AsText(name), Result: Perform(ctx, own, t.test, plan)}
}
