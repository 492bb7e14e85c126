package service

import (
	"context"
	"fmt"
	"time"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/proc"
	"brine/minion/internal/registry"
)

// maxTimeout bounds the timeout argument.
const maxTimeout = 24 * time.Hour

// Options are what the functions need from the minion.
type Options struct {
	// RestartSelf does what minion.restart does. It is nil in a process that is
	// not the daemon, to which the minion's service is one like any other.
	RestartSelf func(ctx context.Context, call *registry.Call) (value.Value, error)
}

type module struct {
	Options
	detect func(*proc.Tree, Scope) (Manager, error)
}

// Functions returns the module's functions.
func Functions(options Options) []registry.Function {
	return module{options, Detect}.functions()
}

func (m module) functions() []registry.Function {
	name := function.Param{Name: "name", Required: true, Help: "The service."}
	noBlock := function.Param{Name: "no_block", Type: function.Bool, Help: "With systemd or Windows, do not wait for a start or stop to end."}
	unmasking := []function.Param{
		name, noBlock,
		{Name: "unmask", Type: function.Bool, Help: "With systemd, first remove a mask."},
		{Name: "unmask_runtime", Type: function.Bool, Help: "With systemd, first remove a runtime mask."},
	}
	jail := function.Param{Name: "jail", Help: "On FreeBSD, the jail that has the service."}
	root := function.Param{Name: "root", Help: "With systemd, the root folder of another system."}
	onlyJail, scoped := []function.Param{jail}, []function.Param{root, jail}
	waiting := []function.Param{{Name: "timeout", Type: function.Number, Help: "Seconds to wait; by default 90 on Windows, and no limit elsewhere."}, jail}
	named := unmasking[:1]

	return []registry.Function{
		m.control(Start, "Start a service.", unmasking, waiting),
		m.control(Stop, "Stop a service.", unmasking[:2], waiting),
		m.control(Restart, "Restart a service. For the minion's own, this is minion.restart.", unmasking, waiting),
		m.control(Reload, "Make a service read its configuration again.", unmasking, waiting),
		{Run: m.enable, Spec: function.Spec{
			Name: "service.enable", Help: "Make a service start at boot.", Params: unmasking,
			Options: []function.Param{
				root, jail,
				{Name: "start_type", Default: value.Text("auto"), Help: "On Windows, auto, manual or disabled."},
				{Name: "start_delayed", Type: function.Bool, Help: "On Windows, start after the other automatic services."},
			},
		}},
		{Run: m.disable, Spec: function.Spec{Name: "service.disable", Help: "Keep a service from starting at boot.", Params: unmasking[:2], Options: scoped}},
		// Not ReadOnly, as an init script may take long over its status.
		{Run: m.status, Spec: function.Spec{
			Name: "service.status", Help: "Say whether a service is running, or each that a glob matches.", Options: onlyJail,
			Params: []function.Param{name, {Name: "sig", Help: "With init scripts, look instead for a process that matches this regular expression."}},
		}},
		{Run: m.ask(Manager.Enabled, true, scopeOf), Spec: function.Spec{Name: "service.enabled", Help: "Say whether a service starts at boot.", Params: named, Options: scoped, Traits: function.ReadOnly}},
		{Run: m.ask(Manager.Enabled, false, scopeOf), Spec: function.Spec{Name: "service.disabled", Help: "Say whether a service does not start at boot.", Params: named, Options: scoped, Traits: function.ReadOnly}},
		{Run: m.ask(Manager.Available, true, jailOf), Spec: function.Spec{Name: "service.available", Help: "Say whether a service is installed.", Params: named, Options: onlyJail, Traits: function.ReadOnly}},
		{Run: m.ask(Manager.Available, false, jailOf), Spec: function.Spec{Name: "service.missing", Help: "Say whether a service is not installed.", Params: named, Options: onlyJail, Traits: function.ReadOnly}},
		{Run: m.getAll, Spec: function.Spec{Name: "service.get_all", Help: "List the installed services.", Options: scoped, Traits: function.ReadOnly}},
	}
}

func jailOf(call *registry.Call) Scope { return Scope{Jail: call.Text("jail")} }

func scopeOf(call *registry.Call) Scope {
	return Scope{Root: call.Text("root"), Jail: call.Text("jail")}
}

func unmaskOf(call *registry.Call) Unmask {
	return Unmask{Lasting: call.Bool("unmask"), Runtime: call.Bool("unmask_runtime")}
}

// find returns the service that a call names, and its manager.
func (m module) find(call *registry.Call, scope Scope) (Manager, Name, error) {
	name, err := ParseName(call.Text("name"))
	if err != nil {
		return nil, name, err
	}
	manager, err := m.detect(call.Tree, scope)
	return manager, name, err
}

func done(verb string, name Name, err error) (value.Value, error) {
	if err != nil {
		return nil, fmt.Errorf("cannot %s %s: %w", verb, name, err)
	}
	return value.Bool(true), nil
}
