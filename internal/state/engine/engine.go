// Package engine runs states in the order of their requisites, and reports in Salt's shape. It knows nothing of a minion.
package engine

import (
	"context"
	"fmt"
	"slices"

	"brine/internal/language/sls"
	"brine/internal/state"
	"brine/internal/value"
)

// Options describe one run.
type Options struct {
	Library *Library
	Run     *state.Run
	// Test has every state say what it would change. FailHard is for the states that do not set it.
	Test, FailHard bool
	// Reload brings new grains or a new pillar into the run's scope.
	Reload func(ctx context.Context, grains, pillar bool) error
	// LacksUser, if set, reports whether there is no such user, for the runas of a condition.
	LacksUser func(ctx context.Context, name string) bool
	// Progress may be nil.
	Progress *Progress
	// Fire, if set, sends the result of a state that has fire_event.
	Fire func(name string, result *value.Map) error
}

// Report is the end of a run.
type Report struct {
	// States has an entry for every state, also for those that were not run.
	States *value.Map
	Failed bool
	// Truncated counts the bytes of changes and comments that were left out.
	Truncated int64
}

// Apply checks the chunks and runs them, with all that they depend on. If a
// finding is fatal, it runs nothing and the report is nil.
func Apply(ctx context.Context, chunks []*sls.Chunk, options Options) (*Report, []sls.Finding) {
	steps, findings := Plan(chunks, options)
	if sls.HasFault(findings) {
		return nil, findings
	}
	e := &engine{
		Options: options, results: newResults(),
		done: map[*sls.Chunk]*outcome{}, previews: map[*sls.Chunk]*outcome{}, halting: map[*sls.Chunk]bool{},
	}
	var states []*sls.State
	for _, step := range steps {
		if !step.Preview {
			states = append(states, step.State)
		}
	}
	e.Progress.expect(len(states))
	for _, step := range steps {
		e.step(ctx, step)
	}
	e.notifyListeners(ctx, chunks, states)
	e.forgiveHandled(states)
	if err := e.Run.Finish(); err != nil {
		end := &sls.Chunk{Module: "state", Function: "finish", ID: "end of the run", Name: "end of the run"}
		e.record(end, failure("What the states wrote may not survive a crash: %v", err))
	}
	return e.results.report(), findings
}

// Plan is sls.Plan, with a check that the functions of conditions and slots exist.
func Plan(chunks []*sls.Chunk, options Options) ([]sls.Step, []sls.Finding) {
	steps, findings := sls.Plan(chunks, options.Library.specs)
	checked := map[sls.Call]bool{}
	for _, step := range steps {
		for _, call := range step.Calls {
			if !checked[call] && !options.Run.Scope.Has(call.Function) {
				findings = append(findings, sls.Finding{
					Kind: sls.UnknownFunction, Place: call.Place, Fatal: true,
					Cause: fmt.Errorf("there is no function %.80q; sys.list_functions lists those that there are", call.Function),
				})
			}
			checked[call] = true
		}
	}
	return steps, findings
}

type engine struct {
	Options
	results        *results
	done, previews map[*sls.Chunk]*outcome
	// halt is the state that ended the run by failhard. halting has it, and its handlers that failed.
	halt    *sls.Chunk
	halting map[*sls.Chunk]bool
}

func (e *engine) step(ctx context.Context, step sls.Step) {
	if step.Preview {
		if ctx.Err() == nil && e.halt == nil {
			e.previews[step.Chunk] = e.preview(ctx, step)
		}
		return
	}
	var result *outcome
	switch {
	case ctx.Err() != nil:
		result = cancelled()
	case e.halt != nil && !e.handlesHalt(step.State):
		result = notReached("Not run, because %q failed with failhard", e.halt)
	default:
		result = e.apply(ctx, step)
	}
	result.Warnings = slices.Concat(step.Warnings, result.Warnings)
	e.done[step.Chunk] = result
	e.fire(ctx, step.State, result, e.record(step.Chunk, result))
	e.noteFailure(step.State, result)
}

func (e *engine) record(chunk *sls.Chunk, result *outcome) (entry *value.Map) {
	entry = e.results.add(chunk, result)
	e.Progress.ended(chunk, result)
	return entry
}

func (e *engine) apply(ctx context.Context, step sls.Step) *outcome {
	verdict := e.judge(step)
	if verdict.skip != nil {
		return verdict.skip
	}
	defer e.Progress.begin(step.Chunk)()
	turn := e.newTurn(step.State, verdict.triggers)
	result := turn.retry(ctx)
	if (step.ReloadGrains || step.ReloadPillar) && !turn.test && ctx.Err() == nil {
		if err := e.Reload(ctx, step.ReloadGrains, step.ReloadPillar); err != nil {
			result.Outcome = state.Failed
			result.Comment += "\nThe reload after this state failed, so later states see the old values: " + err.Error()
		}
	}
	return result
}

// preview finds out whether a state would change, or react, if it ran now.
func (e *engine) preview(ctx context.Context, step sls.Step) *outcome {
	verdict := e.judge(step)
	if verdict.skip != nil {
		return verdict.skip
	}
	turn := e.newTurn(step.State, verdict.triggers)
	turn.test = true
	return turn.attempt(ctx)
}

func (e *engine) noteFailure(s *sls.State, result *outcome) {
	failHard := e.FailHard
	if s.FailHard != nil {
		failHard = *s.FailHard
	}
	if result.Outcome != state.Failed || result.unreached || e.Test || !failHard && e.halt == nil {
		return
	}
	if e.halting[s.Chunk] = true; e.halt == nil {
		e.halt = s.Chunk
	}
}

// handlesHalt reports whether a state answers the failure that ended the run, and needs nothing that was left out.
func (e *engine) handlesHalt(s *sls.State) (handles bool) {
	for _, link := range s.Links {
		if link.Requisite.IsOnFail() {
			handles = handles || e.halting[link.Target]
		} else if e.outcomeOf(link).unreached {
			return false
		}
	}
	return handles
}

// forgiveHandled keeps a failure from failing the run if all its handlers that have onfail_stop: False succeeded.
func (e *engine) forgiveHandled(states []*sls.State) {
	handled := map[*sls.Chunk]bool{}
	for _, s := range states {
		for _, link := range s.Links {
			if soFar, seen := handled[link.Target]; s.Handles && link.Requisite.IsOnFail() {
				handled[link.Target] = (soFar || !seen) && e.done[s.Chunk].Outcome != state.Failed && !e.done[s.Chunk].skipped
			}
		}
	}
	for chunk, forgiven := range handled {
		if result := e.done[chunk]; forgiven && result.Outcome == state.Failed && !result.unreached {
			e.results.failures--
		}
	}
}
