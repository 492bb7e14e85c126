// Package sls compiles SLS files into the states of a run, and finds what is wrong
// with them before anything runs. It reads only through a render.Scope.
//
// Compile renders the files and gives their chunks in order. Check then tests the
// chunks against the state functions that exist. Both report every fault, with its place.
package sls

import (
	"context"

	"brine/internal/render"
	"brine/internal/statespec"
	"brine/internal/top"
	"brine/internal/value"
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

// Chunk is one state: one function for one name.
type Chunk struct {
	Module, Function, ID, Name string
	// File is the SLS that declares it, and Place the line of its function.
	File  render.File
	Place render.Place
	// Low is the chunk as state.show_low_sls shows it.
	Low *value.Map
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
	return nil, nil
}

// Check finds unknown functions, bad arguments, missing requisites and cycles.
func Check(chunks []*Chunk, specs []*statespec.Spec) []Finding { return nil }
