package schedule

import (
	"context"
	"errors"
	"strings"

	"brine/internal/output"
	"brine/internal/value"
	"brine/minion/internal/registry"
	"brine/minion/internal/schedule"
)

func (m module) list(_ context.Context, call *registry.Call) (value.Value, error) {
	where := call.Text("where")
	if where != "" && where != "pillar" && where != "opts" {
		return nil, errors.New("where must be pillar or opts")
	}
	entries, all, err := m.List()
	if err != nil {
		return nil, err
	}
	if where != "" {
		all = value.NewMap()
	}
	for _, entry := range entries {
		if (entry.Enabled || call.Bool("show_disabled")) && (where == "" || (where == "pillar") == (entry.Source == schedule.FromPillar)) {
			all.Set(entry.Name, entry.Options)
		}
	}
	if !call.Bool("return_yaml") {
		return all, nil
	}
	var text strings.Builder
	err = output.Style{Format: output.YAML}.Write(&text, value.NewMap().Set("schedule", all))
	return value.TextOrBytes(text.String()), err
}

func (m module) isEnabled(_ context.Context, call *registry.Call) (value.Value, error) {
	entries, shared, err := m.List()
	if err != nil {
		return nil, err
	}
	if !call.Has("name") {
		enabled, _ := shared.Get("enabled")
		return value.Bool(enabled != value.Bool(false)), nil
	}
	for _, entry := range entries {
		if entry.Name == call.Text("name") {
			return entry.Options, nil
		}
	}
	return value.NewMap(), nil
}

func (m module) nextFireTime(_ context.Context, call *registry.Call) (value.Value, error) {
	name := call.Text("name")
	switch at, err := m.NextRun(name); {
	case errors.Is(err, schedule.ErrDisabled), err == nil && at.IsZero():
		return success("next fire time not available."), nil
	case err != nil:
		return failure(call, "tell when job "+name+" runs", name, err), nil
	default:
		return value.NewMap().Set("result", value.Bool(true)).Set("next_fire_time", value.Text(at.Format("2006-01-02T15:04:05"))), nil
	}
}
