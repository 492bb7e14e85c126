package schedule

import (
	"context"
	"errors"
	"strings"

	"brine/internal/function"
	"brine/minion/internal/module"

	"brine/internal/output"
	"brine/internal/value"
	"brine/minion/internal/schedule"
)

type listArgs struct {
	ShowAll      bool   `arg:"show_all" default:"false" help:"Accepted as in Salt; no entry is hidden."`
	ShowDisabled bool   `arg:"show_disabled" default:"true" help:"Include the entries that are disabled."`
	Where        string `arg:"where" help:"Only the entries of pillar, or only those of opts: the configuration and schedule.add."`
	ReturnYAML   bool   `arg:"return_yaml" default:"true" help:"Return YAML text in the place of a map."`
	offlineArgs
}

func (s functions) list(_ context.Context, _ *module.Call, args *listArgs) (value.Value, error) {
	where := args.Where
	if where != "" && where != "pillar" && where != "opts" {
		return nil, errors.New("where must be pillar or opts")
	}
	entries, all, err := s.List()
	if err != nil {
		return nil, err
	}
	if where != "" {
		all = value.NewMap()
	}
	for _, entry := range entries {
		isThere := where == "" || (where == "pillar") == (entry.Source == schedule.FromPillar)
		if isThere && (entry.Enabled || args.ShowDisabled) {
			all.Set(entry.Name, entry.Options)
		}
	}
	if !args.ReturnYAML {
		return all, nil
	}
	var text strings.Builder
	err = output.Style{Format: output.YAML}.Write(&text, value.NewMap().Set("schedule", all))
	return value.TextOrBytes(text.String()), err
}

type isEnabledArgs struct {
	Name function.Optional[string] `arg:"name" help:"The entry's name."`
}

func (s functions) isEnabled(_ context.Context, _ *module.Call, args *isEnabledArgs) (value.Value, error) {
	entries, shared, err := s.List()
	if err != nil {
		return nil, err
	}
	if !args.Name.Given {
		enabled, _ := shared.Get("enabled")
		return value.Bool(enabled != value.Bool(false)), nil
	}
	for _, entry := range entries {
		if entry.Name == args.Name.Value {
			return entry.Options, nil
		}
	}
	return value.NewMap(), nil
}

func (s functions) nextFireTime(_ context.Context, call *module.Call, args *nameArgs) (value.Value, error) {
	name := args.Name
	switch at, err := s.NextRun(name); {
	case errors.Is(err, schedule.ErrDisabled), err == nil && at.IsZero():
		return success("next fire time not available."), nil
	case err != nil:
		return failure(call, "tell when job "+name+" runs", name, err), nil
	default:
		return value.NewMap().Set("result", value.Bool(true)).
			Set("next_fire_time", value.Text(at.Format("2006-01-02T15:04:05"))), nil
	}
}
