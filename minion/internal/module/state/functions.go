// Package state has the state.* functions, which apply SLS files or show what they render to.
//
// Every call opens a session, which holds the scope with a fresh pillar. A function that applies states then
// compiles its source into chunks (compile*.go), takes the minion's one run lock, and gives the chunks to the engine.
package state

import (
	"context"

	"brine/internal/function"
	"brine/internal/value"
	"brine/jobs"
	"brine/minion/internal/extension"
	"brine/minion/internal/module"
	"brine/minion/internal/scope"
)

// Options are what the functions need from the minion.
type Options struct {
	Scopes     *scope.Opener
	Extensions *extension.Manager
	StateDir   string
	MaxOutput  func() int64
	// Fire sends the result of a state that has fire_event.
	Fire func(job jobs.ID, name string, result *value.Map) error
}

// Salt's return codes.
const (
	retcodeRefused     = 1
	retcodeStateFailed = 2
	retcodePillar      = 5
)

type runner struct {
	Options
	lock *runLock
}

// Module returns the functions.
func Module(options Options) module.Module {
	m := &runner{Options: options, lock: newRunLock(options.StateDir)}
	return module.Module{Functions: append(m.showFunctions(),
		defineRun(m, function.Spec{
			Name: "state.apply", Help: "Apply some SLS files, or without any, those that the top file gives.",
			Example: "nginx test=True",
		}, compileNamedOrTop),
		defineRun(m, function.Spec{
			Name: "state.test", Help: "Report what state.apply would change.", Example: "nginx",
		}, compileTest),
		defineRun(m, function.Spec{
			Name: "state.highstate", Help: "Apply the SLS files that the top file gives.",
		}, compileTop),
		defineRun(m, function.Spec{
			Name: "state.top", Help: "Apply the SLS files that another top file gives.", Example: "maintenance.sls",
		}, compileOtherTop),
		defineRun(m, function.Spec{
			Name: "state.sls", Help: "Apply some SLS files.", Example: "nginx,users",
		}, compileNamed),
		defineRun(m, function.Spec{
			Name: "state.sls_id", Help: "Run the states of one id, with their requisites.",
			Example: "nginx_config nginx",
		}, compileID),
		defineRun(m, function.Spec{
			Name: "state.high", Help: "Run states that are given as data.",
			Example: "'{vim: {pkg: [installed]}}'", Traits: function.CallsOthers,
		}, compileHigh),
		defineRun(m, function.Spec{
			Name: "state.low", Help: "Run one state that is given as low data, and return its result alone.",
			Example: "'{state: pkg, fun: installed, name: vim}'", Traits: function.CallsOthers,
		}, compileLow),
		defineRun(m, function.Spec{
			Name: "state.single", Help: "Run one state function.",
			Example: "pkg.installed vim", Traits: function.CallsOthers,
		}, compileSingle),
		defineRun(m, function.Spec{
			Name: "state.template", Help: "Apply an SLS file that is on the minion.",
			Example: "/root/repair.sls", Traits: function.CallsOthers,
		}, compileTemplateFile),
		defineRun(m, function.Spec{
			Name: "state.template_str", Help: "Apply an SLS that is given as text.",
			Example: "'vim: pkg.installed'", Traits: function.CallsOthers,
		}, compileTemplateText),
		function.Define(function.Spec{
			Name:   "state.running",
			Help:   "Describe the run that is going on, in a list that is empty if there is none.",
			Traits: function.ReadOnly,
		}, m.running),
	)}
}

// sessionArgs are taken by every function that renders.
type sessionArgs struct {
	Test       function.Optional[bool] `arg:"test,option" help:"Report what would change, and change nothing."`
	Pillar     *value.Map              `arg:"pillar,option,secret" help:"Values to lay over the pillar, for this call only."`
	SaltEnv    string                  `arg:"saltenv,option" help:"The environment of the files."`
	PillarEnv  string                  `arg:"pillarenv,option" help:"The environment of the pillar."`
	Queue      function.Optional[bool] `arg:"queue,option" help:"If a run is going on, wait for it instead of failing."`
	Concurrent bool                    `arg:"concurrent,option" help:"Refused if true, except within a run: one goes on at a time."`
}

func (a sessionArgs) session() sessionArgs { return a }

// runArgs are taken by every function that applies states.
type runArgs struct {
	sessionArgs
	FailHard function.Optional[bool] `arg:"failhard,option" help:"End the run at the first state that fails."`
}

func (a runArgs) request() request { return request{runArgs: a} }

type modsArgs struct {
	Mods []string `arg:"mods,required" help:"SLS names or globs, with commas between."`
}

// defineRun returns a function that applies the states that compile gives.
func defineRun[A interface{ request() request }](
	m *runner, spec function.Spec, compile func(context.Context, *session, A) (compiled, error),
) module.Function {
	spec.Traits |= function.FetchesPillar
	return function.Define(spec, func(ctx context.Context, call *module.Call, args A) (value.Value, error) {
		r := args.request()
		r.function = spec.Name
		r.compile = func(ctx context.Context, s *session) (compiled, error) { return compile(ctx, s, args) }
		return m.apply(ctx, call, r)
	})
}

func (m *runner) running(context.Context, *module.Call, *function.NoArgs) (value.Value, error) {
	if m.lock.held() {
		return value.TextList([]string{m.lock.holder()}), nil
	}
	return value.NewList(), nil
}
