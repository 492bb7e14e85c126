// Package sls compiles SLS files into the states of a run, and finds what is wrong with them
// before anything runs. It reads files only through a render.Scope.
//
// Call Compile to render the files and get their chunks in order. A chunk is Salt's word for one
// state function applied to one name. Then call Plan to check the chunks against the state
// functions that exist, and to get the steps to run; Check does only the checking. All three
// return every problem as a Finding, with its file and line.
package sls

import (
	"context"
	"fmt"
	"slices"

	"brine/internal/function"
	"brine/internal/language/render"
	"brine/internal/language/top"
)

// Limits on one run.
const (
	// MaxFiles limits the number of SLS files, counting those that are included.
	MaxFiles = 10_000
	// MaxStates limits the number of states. Each item of `names` counts as one.
	MaxStates = 100_000
	// MaxArguments limits the arguments of one state.
	MaxArguments = 1000
	// MaxLinks limits the pairs of states that requisites connect, or that their globs have to compare.
	MaxLinks = 5_000_000
)

// Kind says what a finding is about.
type Kind int

// The kinds of finding.
const (
	// Malformed is a declaration that cannot be understood.
	Malformed Kind = iota
	// Unrendered is a file that did not render. The Cause is the renderer's.
	Unrendered
	// MissingSLS is an include or a top entry that names no file.
	MissingSLS
	// MissingState is a requisite or an extend that names no state.
	MissingState
	DuplicateID
	Cycle
	UnknownFunction
	// BadArgument is an argument that is unknown, unsupported, missing or of the wrong type.
	BadArgument
)

// Finding is an error or a warning at a place. Place.Path is empty if it concerns no particular file.
type Finding struct {
	Kind  Kind
	Place render.Place
	Cause error
	// Fatal is false for a warning, which does not stop a run.
	Fatal bool
}

// String returns PATH:LINE: CAUSE.
func (f Finding) String() string {
	if f.Place.Path == "" {
		return f.Cause.Error()
	}
	return f.Place.String() + ": " + f.Cause.Error()
}

func fault(kind Kind, place render.Place, format string, args ...any) Finding {
	return Finding{Kind: kind, Place: place, Cause: fmt.Errorf(format, args...), Fatal: true}
}

func warning(kind Kind, place render.Place, format string, args ...any) Finding {
	return Finding{Kind: kind, Place: place, Cause: fmt.Errorf(format, args...)}
}

// HasFault reports whether any of the findings stops a run.
func HasFault(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Fatal })
}

// Named returns the entries for SLS names, or globs, in one environment.
func Named(env string, names ...string) []top.Entry {
	var entries []top.Entry
	for _, name := range names {
		entries = append(entries, top.Entry{Env: env, SLS: name})
	}
	return entries
}

// Compile renders the entries and all that they include, and returns their chunks in Salt's order. If
// there are errors, it still returns the chunks of the parts that it could read.
func Compile(ctx context.Context, scope *render.Scope, entries []top.Entry) ([]*Chunk, []Finding) {
	tree := Load(ctx, scope, entries)
	chunks := tree.Compile()
	return chunks, tree.Findings
}

// Check finds unknown functions, bad arguments, missing requisites and cycles.
func Check(chunks []*Chunk, specs []*function.Spec) []Finding {
	_, findings := Plan(chunks, specs)
	return findings
}
