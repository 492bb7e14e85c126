// Package module is what the minion's modules are made of. Each folder below is one module, or a close family:
// its functions.go has the functions, its states.go the states, and its Module returns both. Package all lists them.
//
// A module reads Salt's arguments and gives Salt's results. The work on the host belongs in a package under system.
// CONTRIBUTING.md walks through adding one.
package module

import (
	"io"

	"brine/internal/function"
	"brine/internal/state"
	"brine/minion/internal/fetch"
	"brine/minion/internal/proc"
)

// Module is some functions and states.
type Module struct {
	Functions Functions
	States    States
}

// Entry is a module in the list of all.
type Entry struct {
	// Load is called when the module is first wanted: most minions use few.
	Load func() Module
	// Names are what comes before the dot in the names of its functions and states.
	Names []string
}

type (
	// Function is something that a job can run. An error fails the job, with the error's text as its result.
	Function = function.Function[*Call]
	// Functions is a list of them.
	Functions = function.Table[*Call]
	// State is a state function.
	State = state.Function[*Host]
	// States is a list of them.
	States = []State
)

// Host is what a state works on: its turn in the run, and this minion.
type Host struct {
	*state.Turn
	Sources *fetch.Sources
	// Tree starts and tracks every process of the job.
	Tree *proc.Tree
	// Live takes commands' output as it appears. It may be nil.
	Live io.Writer
	// StateDir is the minion's state folder.
	StateDir  string
	MaxOutput int64
}

// For returns the host as one state sees it.
func (h Host) For(turn *state.Turn) *Host {
	h.Turn = turn
	return &h
}
