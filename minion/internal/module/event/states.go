package event

import (
	"context"

	"brine/internal/function"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
)

func states() module.States {
	return module.States{
		state.Define(function.Spec{
			Name: "event.send", Help: "Send an event to the master.",
			Example: "{name: myco/deploy/done, data: {role: web}}",
		}, send),
		state.Define(function.Spec{
			Name: "event.fire_master", Help: "The same as event.send.", Example: "{name: myco/deploy/done}",
		}, send),
		state.DefineWatcher(function.Spec{
			Name: "event.wait", Help: "Send an event if a watched state changes.",
			Example: "{name: myco/nginx/changed}", Traits: function.OnlyReacts,
		}, wait, send),
	}
}

type stateArgs struct {
	Name string `arg:"name,required" help:"The event's tag."`
	contents
	ShowChanged bool                 `arg:"show_changed,option" default:"true" help:"Report the event as a change."`
	_           function.Unsupported `arg:"preload"`
	_           function.Unsupported `arg:"with_env" harmless:"false"`
}

func wait(context.Context, *module.Host, *stateArgs) (state.Plan, error) {
	return state.NoChange(""), nil
}

func send(_ context.Context, host *module.Host, args *stateArgs) (state.Plan, error) {
	var data value.Value = value.None{}
	if args.Data.Given {
		data = args.Data.Value
	}
	var changes *value.Map
	if args.ShowChanged {
		changes = value.NewMap().Set("tag", value.Text(args.Name)).Set("data", data)
	}
	return state.Change(changes, "The event would be sent", "The event was sent", func(ctx context.Context) error {
		keywords := args.Kwargs.Clone().Set("data", data).
			Set("with_grains", args.WithGrains).Set("with_pillar", args.WithPillar)
		_, _, err := host.Scope.Call(ctx, "event.send", []value.Value{value.Text(args.Name)}, keywords)
		return err
	}), nil
}
