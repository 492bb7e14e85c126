// Package oldstate is the contract between the engine and the state functions.
package oldstate

import (
	"context"
	"io"

	"brine/internal/function"
	"brine/internal/language/render"
	"brine/internal/statespec"
	"brine/internal/value"
	"brine/minion/internal/fetch"
	"brine/minion/internal/proc"
)

// Function brings one thing into the state that its arguments describe.
type Function struct {
	statespec.Spec
	// Run changes nothing if the thing is so already, or if Call.Test is set. An error fails
	// the state, with its text as the comment; the changes in the Result are still reported.
	Run func(ctx context.Context, call *Call) (Result, error)
	// React, if set, is the answer to a change in a watched state. It follows a Run that changed nothing.
	React func(ctx context.Context, call *Call) (Result, error)
}

// Run is what the states of one run share.
type Run struct {
	// Scope has the run's grains and pillar, renders templates and calls functions.
	Scope   *render.Scope
	Sources *fetch.Sources
	Tree    *proc.Tree
	// Live takes commands' output as it appears. It may be nil.
	Live io.Writer
	// StateDir is the minion's state folder.
	StateDir  string
	MaxOutput int64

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

// Call is one state. A function that declares one of the arguments that every
// state takes, as file.managed does check_cmd, gets it in place of the engine.
type Call struct {
	function.Args
	*Run
	ID, Name string
	// File is the SLS that declares it.
	File render.File
	// Test asks what would change.
	Test bool
	// RequiredFiles are the file.* states that it requires, also by require_in. The engine sets them.
	RequiredFiles []RequiredFile
	// Triggers are the watched states that changed, each as "MODULE: ID". The engine sets them for Run and React.
	Triggers []string
}

// Outcome is the "result" of a state.
type Outcome int

// The outcomes. Salt writes them as True, False and None.
const (
	Succeeded Outcome = iota
	Failed
	// Pending means that a test run found something to change.
	Pending
)

// Result is what a state did, or in a test would do.
type Result struct {
	Outcome Outcome
	// Changes may be nil.
	Changes  *value.Map
	Comment  string
	Warnings []string
}

// Unchanged is the result of a state that found nothing to do.
func Unchanged(comment string) Result { return Result{Comment: comment} }

// Changed is the result of a state that has made changes.
func Changed(changes *value.Map, comment string) Result {
	return Result{Changes: changes, Comment: comment}
}

// WouldChange is the result of a test run that found changes to make.
func WouldChange(changes *value.Map, comment string) Result {
	return Result{Outcome: Pending, Changes: changes, Comment: comment}
}
