package service

import (
	"context"
	"fmt"
	"time"

	"brine/internal/function"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/services"
)

func (s system) states() module.States {
	return module.States{
		state.DefineWatcher(function.Spec{
			Name: "service.running", Help: "Keep a service running, and restart it when a watched state changes.",
			Example: "{name: nginx, enable: True}",
		}, s.running, s.react),
		state.Define(function.Spec{
			Name: "service.dead", Help: "Keep a service stopped.",
			Example: "{name: cups, enable: False}",
		}, s.dead),
		state.Define(function.Spec{
			Name: "service.enabled", Help: "Make a service start at boot.",
			Example: "{name: nginx}",
		}, s.enabled),
		state.Define(function.Spec{
			Name: "service.disabled", Help: "Keep a service from starting at boot.",
			Example: "{name: cups}",
		}, s.disabled),
	}
}

// stateArgs are taken by all four states.
type stateArgs struct {
	changeArgs
	_ function.Unsupported `arg:"enabled" instead:"write enable"`
	_ function.Unsupported `arg:"root"`
	_ function.Unsupported `arg:"jail"`
	_ function.Unsupported `arg:"config"`
	_ function.Unsupported `arg:"start_type" harmless:"auto" instead:"call service.enable with module.run"`
	_ function.Unsupported `arg:"start_delayed" harmless:"false" instead:"call service.enable with module.run"`
}

// controlArgs are taken by the states that start or stop a service.
type controlArgs struct {
	stateArgs
	Enable    function.Optional[bool] `arg:"enable" help:"Whether it starts at boot; by default that is left as it is."`
	Sig       string                  `arg:"sig" help:"With init scripts, a regular expression for the process, in place of the script's status."`
	InitDelay time.Duration           `arg:"init_delay" min:"0" max:"86400" help:"Seconds to wait after a change, before the service is looked at again."`
	Timeout   time.Duration           `arg:"timeout" min:"0" max:"86400" help:"Seconds to wait for a change; by default 90 on Windows, and no limit elsewhere."`
}

type runningArgs struct {
	controlArgs
	unmaskArgs
	Reload      bool `arg:"reload" help:"Answer a watched change with a reload, not a restart."`
	Force       bool `arg:"force" help:"With reload, on Linux, restart a service that cannot reload."`
	FullRestart bool `arg:"full_restart" help:"Has no effect, since every restart is a full one."`
}

func (s system) running(ctx context.Context, host *module.Host, args *runningArgs) (state.Plan, error) {
	u, err := s.find(ctx, host, args.name)
	if err != nil || !u.installed {
		return notInstalled(args.name, "started"), err
	}
	if err := u.unmask(ctx, args.masks()); err != nil {
		return state.Plan{}, err
	}
	// Windows starts no service that is disabled, so this comes first.
	if args.Enable.Value {
		if err := u.setBoot(ctx, true); err != nil {
			return state.Plan{}, err
		}
	}
	running, err := u.isRunning(ctx, args.Sig)
	switch {
	case err != nil:
		return state.Plan{}, err
	case running:
		u.report("is running")
	default:
		u.control(services.Start, "started", &args.controlArgs)
	}
	if args.Enable.Given && !args.Enable.Value {
		err = u.setBoot(ctx, false)
	}
	// The engine calls react only if this plan changes nothing. Enabling or unmasking a service does not make it
	// read the files that it watches, so in that case the restart must be part of this plan.
	if running && u.changes != nil && len(host.Triggers) > 0 {
		u.restart(ctx, args)
	}
	return u.plan(), err
}

func (s system) react(ctx context.Context, host *module.Host, args *runningArgs) (state.Plan, error) {
	u, err := s.find(ctx, host, args.name)
	if err != nil || !u.installed {
		return notInstalled(args.name, "restarted"), err
	}
	running, err := u.isRunning(ctx, args.Sig)
	if running {
		u.restart(ctx, args)
	} else {
		u.control(services.Start, "started", &args.controlArgs)
	}
	return u.plan(), err
}

func (s system) dead(ctx context.Context, host *module.Host, args *controlArgs) (state.Plan, error) {
	u, err := s.find(ctx, host, args.name)
	if err != nil {
		return state.Plan{}, err
	}
	if !u.installed {
		// A real run has nothing to do, but a test run cannot know whether an earlier state installs the service.
		return state.Plan{
			Comment: notInstalled(args.name, "stopped").Comment,
			Apply: func(context.Context) (state.Result, error) {
				return state.Unchanged(u.sentence("is not installed")), nil
			},
		}, nil
	}
	running, err := u.isRunning(ctx, args.Sig)
	switch {
	case err != nil:
		return state.Plan{}, err
	case !running:
		u.report("is not running")
	case u.isSelf(ctx):
		u.stopSelf()
	default:
		u.control(services.Stop, "stopped", args)
	}
	if args.Enable.Given {
		err = u.setBoot(ctx, args.Enable.Value)
	}
	return u.plan(), err
}

type enabledStateArgs struct {
	stateArgs
	unmaskArgs
}

func (s system) enabled(ctx context.Context, host *module.Host, args *enabledStateArgs) (state.Plan, error) {
	u, err := s.find(ctx, host, args.name)
	if err != nil || !u.installed {
		return notInstalled(args.name, "enabled"), err
	}
	if err = u.unmask(ctx, args.masks()); err == nil {
		err = u.setBoot(ctx, true)
	}
	return u.plan(), err
}

func (s system) disabled(ctx context.Context, host *module.Host, args *stateArgs) (state.Plan, error) {
	u, err := s.find(ctx, host, args.name)
	if err != nil {
		return state.Plan{}, err
	}
	if !u.installed {
		return state.NoChange(u.sentence("is not installed")), nil
	}
	err = u.setBoot(ctx, false)
	return u.plan(), err
}

// notInstalled is the plan of a state that needs a service which the host lacks.
func notInstalled(name services.Name, done string) state.Plan {
	return state.Plan{
		Changes: value.NewMap().Set(name.String(), value.Bool(true)),
		Comment: fmt.Sprintf("Service %s is not installed; if an earlier state installs it, it would be %s", name,
			done),
		Unmet: fmt.Errorf("there is no service %q; require the state that installs it, "+
			"or see service.get_all for its name", name),
	}
}
