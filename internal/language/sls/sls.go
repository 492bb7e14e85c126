// Package sls compiles SLS files into the states of a run, and finds what is wrong
// with them before anything runs. It reads only through a render.Scope.
//
// Compile renders the files and gives their chunks in order. Check then tests the
// chunks against the state functions that exist. Both report every fault, with its place.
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
	// MaxFiles bounds the SLS files, with all that they include.
	MaxFiles = 10_000
	// MaxStates bounds the states. Each of `names` is one.
	MaxStates = 100_000
	// MaxArguments bounds the arguments of one state.
	MaxArguments = 1000
	// MaxLinks bounds the pairs of states that requisites join, or that their globs compare.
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

// Finding is a fault, or a warning, at a place. The Place's Path is empty
// if no file is to blame.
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

// Compile renders the entries and all that they include, and returns their chunks in
// Salt's order. After a fault it returns the chunks of what could be understood.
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
