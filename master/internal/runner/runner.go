// Package runner runs functions on the master itself: Salt's runners, and the wheel functions with which Salt's
// clients manage keys. Each folder below is one module, and package all lists them.
//
// A runner is declared as a minion's function is, by a struct and function.Define. It gets a context and a Host:
//
//	func versions(ctx context.Context, host *runner.Host, args *runner.Target) (value.Value, error)
//
// To add one, write it in its module's file, list it in that file's Module, and run `make generate`.
//
// The Executor checks the caller's rights, writes the audit log, and makes the call a job. The traits decide how:
//
//	ReadOnly        It is not audited, and a caller who waits for the result gets it without a job.
//	ShowsMine       It takes the right to mine.get, and is audited although it only reads.
//	ShowsPillar     It is audited too, without the text of its error. No event carries its result.
//	QuotesPillar    No event carries its result.
//	ShowsGrains     Its result has grains by minion, and events hide the secret ones.
//
// The context ends when the job is cancelled or the master stops. The runner should then return an error.
package runner

import (
	"context"
	"strings"

	"brine/internal/api"
	"brine/internal/function"
	"brine/jobs"
	"brine/master/internal/gate"
	"brine/master/internal/operator"
)

// Host is what a runner works on. The runner acts as its caller, and so can do no more than they can.
type Host struct {
	// Calls checks the rights of the principal that each of its methods is given. A runner that goes
	// straight to one of its parts, such as Store, must itself leave out what Caller may not see.
	Calls  *operator.Service
	Caller gate.Principal
}

// Functions is a list of runners or wheel functions.
type Functions = function.Table[*Host]

// Module is the functions whose names have the same part before the dot.
type Module struct {
	Functions Functions
	// Authorise, if set, refuses a caller before any job is made. Roles list runners by name, but not wheel
	// functions, so every wheel module needs it.
	Authorise func(host *Host, spec *function.Spec, args function.Args) error
	// Unsupported says what to do in place of the functions of Salt's that are left out on purpose, by name.
	Unsupported map[string]string
}

// Modules is a list of them.
type Modules []Module

// Table returns the functions of all the modules.
func (m Modules) Table() (table Functions) {
	for _, module := range m {
		table = append(table, module.Functions...)
	}
	return table
}

// Target is the arguments of a runner that works on some minions.
type Target struct {
	Target string `arg:"tgt" default:"*" help:"Which minions."`
	Type   string `arg:"tgt_type" default:"glob" help:"The type of tgt, such as list, grain or compound."`
}

// Select returns the accepted minions that a target matches and the caller may see, sorted.
func (h *Host) Select(ctx context.Context, target Target) ([]jobs.MinionID, error) {
	if target.Type == "list" {
		// Salt takes a YAML list here. No id has a bracket or a quote.
		target.Target = strings.NewReplacer("[", "", "]", "", `"`, "", "'", "").Replace(target.Target)
	}
	found, err := h.Calls.MatchVisible(ctx, h.Caller, api.Selection{Target: target.Target, TargetType: target.Type})
	if len(found.Missing) > 0 {
		return nil, api.Errorf(api.CodeNotFound, "there is no accepted key for %.300q", found.Missing[0])
	}
	return found.Minions, err
}
