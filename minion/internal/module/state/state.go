// Package state provides the state.* functions.
package state

import (
	"context"
	"slices"

	"brine/internal/function"
	"brine/internal/value"
	"brine/jobs"
	"brine/minion/internal/extension"
	modules "brine/minion/internal/module"
	"brine/minion/internal/registry"
	"brine/minion/internal/scope"
)

// Options are what the functions need from the minion.
type Options struct {
	Scopes     *scope.Opener
	Extensions *extension.Manager
	// States returns every state function.
	States    func() modules.States
	StateDir  string
	MaxOutput func() int64
	// Fire sends the result of a state that has fire_event.
	Fire func(job jobs.ID, name string, result *value.Map) error
}

// Salt's return codes.
const (
	retcodeRefused     = 1
	retcodeStateFailed = 2
	retcodePillar      = 5
)

type module struct {
	Options
	lock *runLock
}

// Functions returns the module's functions.
func Functions(options Options) []registry.Function {
	m := &module{Options: options, lock: newRunLock(options.StateDir)}
	return slices.Concat(m.applyFunctions(), m.showFunctions())
}

func modsParam(required bool) function.Param {
	return function.Param{Name: "mods", Type: function.List, Required: required, Help: "SLS names or globs, with commas between."}
}

// scopeOptions are taken by every function that renders.
func scopeOptions() []function.Param {
	return []function.Param{
		{Name: "test", Type: function.Bool, Help: "Report what would change, and change nothing."},
		{Name: "pillar", Type: function.Map, Help: "Values to lay over the pillar, for this call only."},
		{Name: "saltenv", Help: "The environment of the files."},
		{Name: "pillarenv", Help: "The environment of the pillar."},
		{Name: "queue", Type: function.Bool, Help: "If a run is going on, wait for it instead of failing."},
		{Name: "concurrent", Type: function.Bool, Help: "Refused if true, except within a run: one goes on at a time."},
	}
}

func (m *module) applyFunctions() []registry.Function {
	options := append(scopeOptions(), function.Param{Name: "failhard", Type: function.Bool, Help: "End the run at the first state that fails."})
	treeOptions := append(slices.Clone(options),
		function.Param{Name: "exclude", Type: function.List, Help: "SLS names or globs to leave out, or [{id: ID}]."},
		function.Param{Name: "sync_mods", Type: function.Any, Help: "If set, sync all extensions first, as a highstate always does."})
	define := func(name, help string, params, options []function.Param, plan planner) registry.Function {
		return registry.Function{
			Spec: function.Spec{Name: name, Help: help, Params: params, Options: options},
			Run: func(ctx context.Context, call *registry.Call) (value.Value, error) {
				return m.apply(ctx, call, request{function: name, plan: plan, test: name == "state.test"})
			},
		}
	}
	named, optional := []function.Param{modsParam(true)}, []function.Param{modsParam(false)}
	id := function.Param{Name: "id_", Required: true, Help: "The id of the states to run."}
	data := func(help string) []function.Param {
		return []function.Param{{Name: "data", Type: function.Map, Required: true, Help: help}}
	}
	single := define("state.single", "Run one state function.", []function.Param{
		{Name: "fun", Required: true, Help: "The state function, such as pkg.installed."},
		{Name: "name", Required: true, Help: "The state's name."},
	}, options, planSingle)
	single.Keywords = &function.Param{Name: "arguments", Type: function.Any, Help: "The state's other arguments."}

	return []registry.Function{
		define("state.apply", "Apply some SLS files, or without any, those that the top file gives.", optional, treeOptions, planNamedOrTop),
		define("state.test", "Report what state.apply would change.", optional, treeOptions, planNamedOrTop),
		define("state.highstate", "Apply the SLS files that the top file gives.", nil, treeOptions, planTop),
		define("state.top", "Apply the SLS files that another top file gives.",
			[]function.Param{{Name: "topfn", Required: true, Help: "The top file's path under file_roots."}}, treeOptions, planOtherTop),
		define("state.sls", "Apply some SLS files.", named, treeOptions, planNamed),
		define("state.sls_id", "Run the states of one id, with their requisites.", []function.Param{id, modsParam(true)}, options, planID),
		define("state.high", "Run states that are given as data.", data("What an SLS would render to."), options, planHigh),
		define("state.low", "Run one state that is given as low data, and return its result alone.",
			data("The state's arguments, with state, fun and name."), options, planLow),
		single,
		define("state.template", "Apply an SLS file that is on the minion.",
			[]function.Param{{Name: "tem", Required: true, Help: "Its absolute path; .sls may be left out."}}, options, planTemplateFile),
		define("state.template_str", "Apply an SLS that is given as text.",
			[]function.Param{{Name: "tem", Required: true, Help: "The text."}}, options, planTemplateText),
		{
			Spec: function.Spec{Name: "state.running", Help: "Describe the run that is going on, in a list that is empty if there is none.", Traits: function.ReadOnly},
			Run: func(context.Context, *registry.Call) (value.Value, error) {
				if m.lock.held() {
					return value.TextList([]string{m.lock.holder()}), nil
				}
				return value.NewList(), nil
			},
		},
	}
}
