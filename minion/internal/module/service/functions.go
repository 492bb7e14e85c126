// Package service has the service functions and states. Package services does the work on the host.
package service

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/proc"
	"brine/minion/internal/system/services"
)

// Options are what the module needs from the minion. They are nil in a process that is not the daemon, which treats
// the minion's service like any other.
type Options struct {
	// RestartSelf does what minion.restart does.
	RestartSelf func(ctx context.Context, call *module.Call) (value.Value, error)
	// RestartLater checks that the minion would come back, and has it restart once no job is running.
	RestartLater func(ctx context.Context, tree *proc.Tree) error
}

// system is the host whose services are managed. Tests replace detect.
type system struct {
	Options
	detect func(*proc.Tree, services.Scope) (services.Manager, error)
}

// Module returns the functions and states.
func Module(options Options) module.Module { return system{options, services.Detect}.module() }

func (s system) module() module.Module {
	return module.Module{States: s.states(), Functions: module.Functions{
		function.Define(function.Spec{
			Name: "service.start", Help: "Start a service.",
			Example: "nginx",
		}, s.starter(services.Start)),
		function.Define(function.Spec{
			Name: "service.stop", Help: "Stop a service.",
			Example: "nginx",
		}, s.stop),
		function.Define(function.Spec{
			Name: "service.restart", Help: "Restart a service. For the minion's own, this is minion.restart.",
			Example: "nginx",
		}, s.starter(services.Restart)),
		function.Define(function.Spec{
			Name: "service.reload", Help: "Make a service read its configuration again.",
			Example: "nginx",
		}, s.starter(services.Reload)),
		function.Define(function.Spec{
			Name: "service.enable", Help: "Make a service start at boot.",
			Example: "nginx",
		}, s.enable),
		function.Define(function.Spec{
			Name: "service.disable", Help: "Keep a service from starting at boot.",
			Example: "nginx",
		}, s.disable),
		// Not ReadOnly, as an init script may take long over its status.
		function.Define(function.Spec{
			Name: "service.status", Help: "Say whether a service is running, or each that a glob matches.",
			Example: "nginx", Traits: function.Harmless,
		}, s.status),
		function.Define(function.Spec{
			Name: "service.enabled", Help: "Say whether a service starts at boot.",
			Example: "nginx", Traits: function.ReadOnly | function.Harmless,
		}, s.isEnabled(true)),
		function.Define(function.Spec{
			Name: "service.disabled", Help: "Say whether a service does not start at boot.",
			Example: "nginx", Traits: function.ReadOnly | function.Harmless,
		}, s.isEnabled(false)),
		function.Define(function.Spec{
			Name: "service.available", Help: "Say whether a service is installed.",
			Example: "nginx", Traits: function.ReadOnly | function.Harmless,
		}, s.isAvailable(true)),
		function.Define(function.Spec{
			Name: "service.missing", Help: "Say whether a service is not installed.",
			Example: "nginx", Traits: function.ReadOnly | function.Harmless,
		}, s.isAvailable(false)),
		function.Define(function.Spec{
			Name: "service.get_all", Help: "List the installed services.",
			Traits: function.ReadOnly | function.Harmless,
		}, s.getAll),
	}}
}

type handler[A any] = func(context.Context, *module.Call, *A) (value.Value, error)

type startArgs struct {
	changeArgs
	unmaskArgs
	waitArgs
}

func (s system) starter(action services.Action) handler[startArgs] {
	return func(ctx context.Context, call *module.Call, args *startArgs) (value.Value, error) {
		request := services.Request{Action: action, NoBlock: args.NoBlock, Timeout: args.Timeout, Unmask: args.masks()}
		return s.control(ctx, call, args.name, args.scope(), request)
	}
}

type stopArgs struct {
	changeArgs
	waitArgs
}

func (s system) stop(ctx context.Context, call *module.Call, args *stopArgs) (value.Value, error) {
	request := services.Request{Action: services.Stop, NoBlock: args.NoBlock, Timeout: args.Timeout}
	return s.control(ctx, call, args.name, args.scope(), request)
}

func (s system) control(
	ctx context.Context, call *module.Call, name services.Name, scope services.Scope, request services.Request,
) (value.Value, error) {
	manager, err := s.detect(call.Tree, scope)
	isDaemon := s.RestartSelf != nil
	switch {
	case errors.Is(err, services.ErrNoManager) && isDaemon && request.Action == services.Restart && name.IsMinion():
		return s.RestartSelf(ctx, call)
	case err != nil:
		return nil, err
	case isDaemon && request.Action == services.Restart && manager.IsSelf(ctx, name):
		return s.RestartSelf(ctx, call)
	case isDaemon && request.Action == services.Stop && manager.IsSelf(ctx, name):
		return done("stop", name, manager.StopSelf(ctx, name))
	}
	return done(string(request.Action), name, manager.Control(ctx, name, request))
}

type enableArgs struct {
	changeArgs
	unmaskArgs
	scopeArgs
	StartType    string `arg:"start_type,option" default:"auto" help:"On Windows, auto, manual or disabled."`
	StartDelayed bool   `arg:"start_delayed,option" help:"On Windows, start after the other automatic services."`

	boot services.Boot
}

func (a *enableArgs) Check() error {
	switch strings.ToLower(a.StartType) {
	case "auto":
		a.boot = services.Boot{Enabled: true, Unmask: a.masks(), Delayed: a.StartDelayed}
	case "manual":
		a.boot.Manual = true
	case "disabled":
	default:
		return fmt.Errorf("start_type must be auto, manual or disabled, not %.80q", a.StartType)
	}
	return a.nameArgs.Check()
}

func (s system) enable(ctx context.Context, call *module.Call, args *enableArgs) (value.Value, error) {
	manager, err := s.detect(call.Tree, args.scope())
	if err != nil {
		return nil, err
	}
	return done("enable", args.name, manager.SetBoot(ctx, args.name, args.boot))
}

type disableArgs struct {
	changeArgs
	scopeArgs
}

func (s system) disable(ctx context.Context, call *module.Call, args *disableArgs) (value.Value, error) {
	manager, err := s.detect(call.Tree, args.scope())
	if err != nil {
		return nil, err
	}
	return done("disable", args.name, manager.SetBoot(ctx, args.name, services.Boot{}))
}

func done(verb string, name services.Name, err error) (value.Value, error) {
	if err != nil {
		return nil, fmt.Errorf("cannot %s %s: %w", verb, name, err)
	}
	return value.Bool(true), nil
}
