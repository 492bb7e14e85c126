// Package servicestate has the service.* states.
package servicestate

import (
	"context"
	"slices"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/module/service"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/proc"
)

// RestartLater checks that the minion would come back, and has it restart once no job is running.
type RestartLater func(ctx context.Context, tree *proc.Tree) error

// Functions returns the states. restart is nil in a process that is not the
// daemon, to which the minion's service is one like any other.
func Functions(detect func(*proc.Tree, service.Scope) (service.Manager, error), restart RestartLater) []oldstate.Function {
	type params = []function.Param
	runner := func(act func(*unit, context.Context) error) func(context.Context, *oldstate.Call) (oldstate.Result, error) {
		return func(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
			name, err := service.ParseName(call.Name)
			if err != nil {
				return oldstate.Result{}, err
			}
			manager, err := detect(call.Tree, service.Scope{})
			if err != nil {
				return oldstate.Result{}, err
			}
			u := &unit{call: call, manager: manager, name: name, restartLater: restart}
			if u.installed, err = manager.Available(ctx, name); err == nil {
				err = act(u, ctx)
			}
			return u.result, err
		}
	}
	spec := func(name, help string, options ...params) function.Spec {
		return function.Spec{
			Name: name, Help: help, Options: append(params{{Name: "name", Required: true, Help: "The service."}}, slices.Concat(options...)...),
			Unsupported: []function.Refusal{
				{Name: "enabled", Instead: "write enable"},
				{Name: "root"}, {Name: "jail"}, {Name: "config"},
				{Name: "start_type", Harmless: value.Text("auto"), Instead: "call service.enable with module.run"},
				{Name: "start_delayed", Harmless: value.Bool(false), Instead: "call service.enable with module.run"},
			},
		}
	}
	var (
		noBlock = params{{Name: "no_block", Type: function.Bool, Help: "With systemd or Windows, do not wait for a start or stop to end."}}
		control = params{
			{Name: "enable", Type: function.Bool, Help: "Whether it starts at boot; by default that is left as it is."},
			{Name: "sig", Help: "With init scripts, a regular expression for the process, in place of the script's status."},
			{Name: "init_delay", Type: function.Number, Help: "Seconds to wait after a change, before the service is looked at again."},
			{Name: "timeout", Type: function.Number, Help: "Seconds to wait for a change; by default 90 on Windows, and no limit elsewhere."},
		}
		unmask = params{
			{Name: "unmask", Type: function.Bool, Help: "With systemd, remove a mask."},
			{Name: "unmask_runtime", Type: function.Bool, Help: "With systemd, remove a runtime mask."},
		}
		reaction = params{
			{Name: "reload", Type: function.Bool, Help: "Answer a watched change with a reload, not a restart."},
			{Name: "force", Type: function.Bool, Help: "With reload, on Linux, restart a service that cannot reload."},
			{Name: "full_restart", Type: function.Bool, Help: "Has no effect, since every restart is a full one."},
		}
	)
	return []oldstate.Function{
		{
			Spec: spec("service.running", "Keep a service running, and restart it when a watched state changes.", control, noBlock, unmask, reaction),
			Run:  runner((*unit).running), React: runner((*unit).react),
		},
		{Spec: spec("service.dead", "Keep a service stopped.", control, noBlock), Run: runner((*unit).dead)},
		{Spec: spec("service.enabled", "Make a service start at boot.", noBlock, unmask), Run: runner((*unit).enabled)},
		{Spec: spec("service.disabled", "Keep a service from starting at boot.", noBlock), Run: runner((*unit).disabled)},
	}
}
