// Package event has the event.* functions, which send events to the master.
package event

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"brine/internal/function"
	"brine/internal/value"
	"brine/jobs"
	"brine/minion/internal/registry"
	"brine/minion/internal/scope"
	"brine/minion/internal/secrets"
	"brine/minion/internal/spool"
	"brine/proto"
)

// Sender sends a minion's events.
type Sender struct {
	// Spool is nil under `minion call --local`.
	Spool *spool.Spool
	// Secrets are masked in tags and data.
	Secrets *secrets.Known
}

// Functions returns the module's functions.
func (s Sender) Functions(scopes *scope.Opener) []registry.Function {
	tag := function.Param{Name: "tag", Required: true, Help: "The tag, such as myco/deploy/done. Those under salt/ are the master's."}
	preload := function.Param{Name: "preload", Type: function.Any, Help: "Not supported: the master writes the fields around the data."}
	return []registry.Function{
		{
			Spec: function.Spec{
				Name: "event.send", Help: "Send an event to the master, or keep it until the master is back.",
				Params: []function.Param{tag, {Name: "data", Type: function.Map, Help: "The event's data."}},
				Options: []function.Param{
					{Name: "with_grains", Type: function.Any, Help: "Add the grains: true for all, or a list of names."},
					{Name: "with_pillar", Type: function.Any, Help: "Add the pillar: true for all, or a list of keys. Its secrets are masked."},
					{Name: "with_env_opts", Type: function.Bool, Help: "Add saltenv and pillarenv."},
					{Name: "with_env", Type: function.Any, Help: "Not supported: pass the variables as data."},
					preload,
				},
				Keywords: &function.Param{Name: "kwargs", Type: function.Any, Help: "More data."},
			},
			Run: func(ctx context.Context, call *registry.Call) (value.Value, error) {
				data, err := gather(ctx, scopes, call)
				if err != nil {
					return nil, err
				}
				return s.send(call, data)
			},
		},
		{
			Spec: function.Spec{
				Name: "event.fire_master", Help: "Send an event with data of any type to the master.",
				Params:  []function.Param{{Name: "data", Type: function.Any, Required: true, Help: "The event's data."}, tag},
				Options: []function.Param{preload},
			},
			Run: func(_ context.Context, call *registry.Call) (value.Value, error) {
				return s.send(call, call.Value("data"))
			},
		},
	}
}

func (s Sender) send(call *registry.Call, data value.Value) (value.Value, error) {
	if value.Truthy(call.Value("preload")) {
		return nil, errors.New("preload is not supported, since the master writes the fields around the data: pass them as data")
	}
	if err := s.add(proto.Event{Tag: call.Text("tag"), Job: call.Job.ID}, data); err != nil {
		return nil, err
	}
	return value.Bool(true), nil
}

// StateResult sends the event of a state that has fire_event.
func (s Sender) StateResult(job jobs.ID, name string, result *value.Map) error {
	return s.add(proto.Event{Tag: name, Job: job, OfState: true}, value.NewMap().Set("ret", result))
}

func (s Sender) add(event proto.Event, data value.Value) (err error) {
	if s.Spool == nil {
		return errors.New("with --local there is no master to send an event to: leave --local out, and the running minion sends it")
	}
	// Readers get the data inside the master's fields, which must not make it too deep.
	if _, err = value.Pack(value.NewList(value.NewList(data))); err != nil {
		return err
	}
	mask := s.Secrets.Mask()
	event.Tag = mask.Text(event.Tag)
	if event.Data, err = value.Pack(mask.Value(data)); err != nil {
		return err
	}
	return s.Spool.Add(event)
}

// gather puts the data together in Salt's order, in which the data argument wins.
func gather(ctx context.Context, scopes *scope.Opener, call *registry.Call) (*value.Map, error) {
	if value.Truthy(call.Value("with_env")) {
		return nil, errors.New(`with_env is not supported, since it would send the daemon's environment and not the caller's: pass variables as data, such as build="$BUILD"`)
	}
	data := value.NewMap()
	if err := addOwn(ctx, scopes, call, data); err != nil {
		return nil, err
	}
	for _, more := range []*value.Map{call.Keywords(), call.Map("data")} {
		for key, item := range more.All() {
			data.Put(key, item)
		}
	}
	return data, nil
}

// addOwn adds what the call asks for of the minion's grains, pillar and environments.
func addOwn(ctx context.Context, scopes *scope.Opener, call *registry.Call, data *value.Map) error {
	withPillar := value.Truthy(call.Value("with_pillar"))
	if !withPillar && !value.Truthy(call.Value("with_grains")) && !call.Bool("with_env_opts") {
		return nil
	}
	own, sources, err := scopes.Open(ctx, call, scope.Request{NoPillar: !withPillar})
	if err != nil {
		return err
	}
	defer sources.Close()
	if call.Bool("with_env_opts") {
		for _, name := range []string{"saltenv", "pillarenv"} {
			env, _ := own.Opts.Get(name)
			data.Set(name, env)
		}
	}
	return errors.Join(addChosen(call, "grains", own.Grains, data), addChosen(call, "pillar", own.Pillar, data))
}

func addChosen(call *registry.Call, name string, all, data *value.Map) error {
	switch choice := call.Value("with_" + name); {
	case !value.Truthy(choice):
	case choice == value.Bool(true):
		data.Set(name, all)
	default:
		// Salt takes one name for true, and sends everything.
		keys, isList := choice.(*value.List)
		if !isList {
			return fmt.Errorf("with_%s must be true, false or a list of keys, such as [role]", name)
		}
		chosen := value.NewMap()
		for key, item := range all.All() {
			if slices.Contains(keys.Items, key) {
				chosen.Put(key, item)
			}
		}
		data.Set(name, chosen)
	}
	return nil
}
