// Package event has the functions and states that send events to the master.
// An event waits in the spool while the master is away.
package event

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/scope"
	"brine/proto"
)

// Module returns the functions and states.
func Module(sender Sender, scopes *scope.Opener) module.Module {
	f := functions{sender, scopes}
	return module.Module{States: states(), Functions: module.Functions{
		function.Define(function.Spec{
			Name: "event.send", Help: "Send an event to the master, or keep it until the master is back.",
			Example: "myco/deploy/done '{version: 1.2.3}'",
		}, f.send),
		function.Define(function.Spec{
			Name: "event.fire_master", Help: "Send an event with data of any type to the master.",
			Example: "'{version: 1.2.3}' myco/deploy/done",
		}, f.fireMaster),
	}}
}

type functions struct {
	sender Sender
	scopes *scope.Opener
}

type preloadArgs struct {
	Preload value.Value `arg:"preload,option" help:"Not supported: the master writes the fields around the data."`
}

type fireMasterArgs struct {
	Data value.Value `arg:"data,required" help:"The event's data."`
	Tag  string      `arg:"tag,required" help:"The tag, such as myco/deploy/done. Those under salt/ are the master's."`
	preloadArgs
}

func (f functions) fireMaster(_ context.Context, call *module.Call, args *fireMasterArgs) (value.Value, error) {
	if value.Truthy(args.Preload) {
		return nil, errors.New("preload is not supported, since the master writes the fields around the data: " +
			"pass them as data")
	}
	return value.Bool(true), f.sender.add(proto.Event{Tag: args.Tag, Job: call.Job.ID}, args.Data)
}

// contents are the arguments that the function event.send shares with the states.
type contents struct {
	Data       function.Optional[*value.Map] `arg:"data" help:"The event's data."`
	WithGrains value.Value                   `arg:"with_grains,option" help:"Add the grains: true for all, or a list of names."`
	WithPillar value.Value                   `arg:"with_pillar,option,calls" help:"Add the pillar: true for all, or a list of keys. Its secrets are masked."`
	Kwargs     *value.Map                    `arg:"kwargs,keywords" help:"More data."`
}

type sendArgs struct {
	Tag string `arg:"tag,required" help:"The tag, such as myco/deploy/done. Those under salt/ are the master's."`
	contents
	WithEnvOpts bool        `arg:"with_env_opts,option" help:"Add saltenv and pillarenv."`
	WithEnv     value.Value `arg:"with_env,option" help:"Not supported: pass the variables as data."`
	preloadArgs
}

// send puts the data together in Salt's order, in which the argument data wins.
func (f functions) send(ctx context.Context, call *module.Call, args *sendArgs) (value.Value, error) {
	if value.Truthy(args.WithEnv) {
		return nil, errors.New("with_env is not supported, since it would send the daemon's environment and not " +
			`the caller's: pass variables as data, such as build="$BUILD"`)
	}
	data := value.NewMap()
	if err := f.addOwn(ctx, call, args, data); err != nil {
		return nil, err
	}
	for _, more := range []*value.Map{args.Kwargs, args.Data.Value} {
		for key, item := range more.All() {
			data.Put(key, item)
		}
	}
	return f.fireMaster(ctx, call, &fireMasterArgs{data, args.Tag, args.preloadArgs})
}

// addOwn adds what the call asks for of the minion's grains, pillar and environments.
func (f functions) addOwn(ctx context.Context, call *module.Call, args *sendArgs, data *value.Map) error {
	withPillar := value.Truthy(args.WithPillar)
	if !withPillar && !value.Truthy(args.WithGrains) && !args.WithEnvOpts {
		return nil
	}
	own, sources, err := f.scopes.Open(ctx, call, scope.Request{NoPillar: !withPillar})
	if err != nil {
		return err
	}
	defer sources.Close()
	if args.WithEnvOpts {
		for _, name := range []string{"saltenv", "pillarenv"} {
			env, _ := own.Opts.Get(name)
			data.Set(name, env)
		}
	}
	return errors.Join(
		addChosen("grains", args.WithGrains, own.Grains, data), addChosen("pillar", args.WithPillar, own.Pillar, data))
}

func addChosen(name string, choice value.Value, all, data *value.Map) error {
	switch {
	case !value.Truthy(choice):
	case choice == value.Bool(true):
		data.Set(name, all)
	default:
		// A single name is refused. Salt would treat it as true, and send everything.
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
