package state

import (
	"context"

	"brine/internal/value"
)

// Plan is what a state would do.
type Plan struct {
	// Changes, which may be nil, and Comment are what a test run reports. If Apply is nil, any run reports
	// Comment and no changes.
	Changes *value.Map
	Comment string
	// Warnings are added to the result of a test run only. For a warning in any run, call Turn.Warn.
	Warnings []string
	// Apply makes the changes, and is nil if there are none to make. An error fails the state, with its text as the
	// comment. The changes in the Result are reported even then.
	Apply func(ctx context.Context) (Result, error)
	// Housekeeping says that Apply does nothing that counts as a change, such as saving a record of the minion's own.
	// A real run calls it as usual, and a test run reports Comment and no changes.
	Housekeeping bool
	// Unmet says what the state needs and does not find, such as a user or a program. A real run fails with it.
	// A test run reports a change, since an earlier state may be about to provide it.
	Unmet error
	// Failure is for a state of many parts, of which some could not be planned. The rest are reported or applied
	// as usual. Then the state fails, in a test run too: it keeps its changes, and Failure replaces its comment.
	Failure error
	// DryRun, if set, is called in a test run that has no Unmet, and its result stands for Changes and Comment.
	// Warnings and Failure still count. It must change nothing. It is only for a test run that needs work or an
	// answer of its own, such as running an extension's test or asking a package manager to simulate.
	DryRun func(ctx context.Context) (Result, error)
}

// NoChange is the plan of a state that has found nothing to do.
func NoChange(comment string) Plan { return Plan{Comment: comment} }

// Lacking is the plan of a state that cannot tell what it would do without something that it does not find.
func Lacking(unmet error) Plan { return Plan{Unmet: unmet} }

// Change is the plan of a state whose changes are known beforehand, and made whole or not at all.
// would is the comment of a test run, and done that of a real one.
func Change(changes *value.Map, would, done string, apply func(ctx context.Context) error) Plan {
	return Plan{Changes: changes, Comment: would, Apply: func(ctx context.Context) (Result, error) {
		if err := apply(ctx); err != nil {
			return Result{}, err
		}
		return Changed(changes, done), nil
	}}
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
