// Package eventstate has the event.* states, which send events to the master.
package eventstate

import (
	"context"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/states/toolstate/declare"
)

// Functions returns the package's state functions.
func Functions() []oldstate.Function {
	spec := func(name, help string) function.Spec {
		spec := declare.Spec(name, help, "The event's tag.", []function.Param{
			{Name: "data", Type: function.Map, Help: "The event's data."},
			{Name: "with_grains", Type: function.Any, Help: "Add the grains: true for all, or a list of names."},
			{Name: "with_pillar", Type: function.Any, Help: "Add the pillar: true for all, or a list of keys."},
			declare.FlagOn("show_changed", "Report the event as a change."),
		}, append(declare.Refused(nil, "preload"), declare.Refused(value.Bool(false), "with_env")...)...)
		spec.Keywords = &function.Param{Name: "kwargs", Type: function.Any, Help: "More data."}
		return spec
	}
	wait := func(context.Context, *oldstate.Call) (oldstate.Result, error) { return oldstate.Unchanged(""), nil }
	return []oldstate.Function{
		{Spec: spec("event.send", "Send an event to the master."), Run: send},
		{Spec: spec("event.fire_master", "The same as event.send."), Run: send},
		{Spec: spec("event.wait", "Send an event if a watched state changes."), Run: wait, React: send},
	}
}

func send(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
	var changes *value.Map
	if call.Bool("show_changed") {
		changes = value.NewMap().Set("tag", value.Text(call.Name)).Set("data", call.Value("data"))
	}
	if call.Test {
		return oldstate.WouldChange(changes, "The event would be sent"), nil
	}
	keywords := call.Keywords().Clone()
	for _, name := range []string{"data", "with_grains", "with_pillar"} {
		keywords.Set(name, call.Value(name))
	}
	if _, _, err := call.Scope.Call(ctx, "event.send", []value.Value{value.Text(call.Name)}, keywords); err != nil {
		return oldstate.Result{}, err
	}
	return oldstate.Changed(changes, "The event was sent"), nil
}
