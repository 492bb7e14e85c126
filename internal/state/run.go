package state

import (
	"errors"
	"slices"

	"brine/internal/language/render"
)

// Run is what the states of one run share.
type Run struct {
	// Scope has the run's grains and pillar, renders templates and calls functions.
	Scope *render.Scope

	shared   map[any]any
	afterRun []func() error
}

// Shared returns the run's one T, which starts as the zero value. A module keeps
// there what its states learn for each other, such as that the package lists are fresh.
func Shared[T any](run *Run) *T {
	key := (*T)(nil)
	if run.shared[key] == nil {
		if run.shared == nil {
			run.shared = map[any]any{}
		}
		run.shared[key] = new(T)
	}
	return run.shared[key].(*T)
}

// AfterRun has work done once when the run ends, such as making many new files durable together.
func (r *Run) AfterRun(work func() error) { r.afterRun = append(r.afterRun, work) }

// Finish does what AfterRun was given. The engine calls it after the last state, however
// the run ended and before it reports, and an error fails the run.
func (r *Run) Finish() error {
	var failures []error
	for _, work := range r.afterRun {
		failures = append(failures, work())
	}
	r.afterRun = nil
	return errors.Join(failures...)
}

// Turn is one state's part of a run, from its plan to its result.
type Turn struct {
	*Run
	ID string
	// File is the SLS that declares the state.
	File render.File
	// RequiredFiles are the file.* states that it requires, also by require_in.
	RequiredFiles []RequiredFile
	// Triggers are the watched states that changed, each as "MODULE: ID".
	Triggers []string

	warnings []string
	deferred []func()
}

// RequiredFile is a file.* state that another state requires. `clean: True` keeps what it manages.
type RequiredFile struct {
	// Function is the full name, such as file.managed.
	Function, Name string
}

// Warn adds warnings to the state's result, each once.
func (t *Turn) Warn(texts ...string) {
	for _, text := range texts {
		if !slices.Contains(t.warnings, text) {
			t.warnings = append(t.warnings, text)
		}
	}
}

// Defer has release called when the turn ends, whether or not the plan was applied. It is for what a plan keeps open.
func (t *Turn) Defer(release func()) { t.deferred = append(t.deferred, release) }

// End calls what Defer was given, last first, and returns the warnings. The engine calls it.
func (t *Turn) End() (warnings []string) {
	for _, release := range slices.Backward(t.deferred) {
		release()
	}
	t.deferred = nil
	return t.warnings
}
