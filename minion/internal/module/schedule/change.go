package schedule

import (
	"context"
	"errors"
	"fmt"

	"brine/internal/value"
	"brine/minion/internal/registry"
	"brine/minion/internal/schedule"
)

type runner = func(context.Context, *registry.Call) (value.Value, error)

func how(call *registry.Call) schedule.How {
	return schedule.How{Test: call.Bool("test"), Persist: call.Bool("persist")}
}

func options(call *registry.Call) *value.Map {
	given := schedule.Given(call.Args)
	for key, item := range call.Keywords().All() {
		given.Put(key, item)
	}
	return given
}

// outcome words a change to one entry. done is the past form of verb.
func outcome(call *registry.Call, verb, done, comment string, err error) *value.Map {
	name, changes := call.Text("name"), value.NewMap()
	switch {
	case err != nil:
		return failure(call, verb+" job "+name, name, err).Set("changes", changes)
	case call.Bool("test"):
		return success(fmt.Sprintf("Job: %s would be %s.", name, done)).Set("changes", changes)
	default:
		return success(fmt.Sprintf(comment, name)).Set("changes", changes.Set(name, value.Text(done)))
	}
}

func (m module) add(_ context.Context, call *registry.Call) (value.Value, error) {
	return outcome(call, "add", "added", "Added job: %s to schedule.", m.Add(call.Text("name"), options(call), how(call))), nil
}

func (m module) modify(_ context.Context, call *registry.Call) (value.Value, error) {
	name := call.Text("name")
	before, after, err := m.Modify(name, options(call), how(call))
	result := outcome(call, "modify", "modified", "Modified job: %s in schedule.", err)
	switch {
	case err != nil:
		return result, nil //nolint:nilerr // The result says that it failed.
	case after == nil:
		return success(fmt.Sprintf("Job %s in correct state", name)).Set("changes", value.NewMap()), nil
	default:
		return result.Set("changes", value.NewMap().Set(name, value.NewMap().Set("old", before).Set("new", after))), nil
	}
}

func deletion(configured bool) string {
	if configured {
		return "Deleted Job %s from schedule. It comes back at the next start or reload, unless it is removed from the minion's configuration."
	}
	return "Deleted Job %s from schedule."
}

func (m module) delete(_ context.Context, call *registry.Call) (value.Value, error) {
	configured, err := m.Delete(call.Text("name"), how(call))
	return outcome(call, "delete", "removed", deletion(configured), err), nil
}

func (m module) purge(_ context.Context, call *registry.Call) (value.Value, error) {
	entries, _, err := m.List()
	if err != nil {
		return nil, err
	}
	var comments []string
	changes := value.NewMap()
	for _, entry := range entries {
		if entry.Source == schedule.FromPillar {
			comments = append(comments, fmt.Sprintf("Job %s stays, as it comes from the pillar.", entry.Name))
			continue
		}
		switch configured, err := m.Delete(entry.Name, how(call)); {
		case errors.Is(err, schedule.ErrNotFound):
		case err != nil:
			call.Retcode = 1
			comments = append(comments, fmt.Sprintf("Cannot delete job %s: %v.", entry.Name, err))
		case call.Bool("test"):
			comments = append(comments, fmt.Sprintf("Job: %s would be removed.", entry.Name))
		default:
			changes.Set(entry.Name, value.Text("removed"))
			comments = append(comments, fmt.Sprintf(deletion(configured), entry.Name))
		}
	}
	return value.NewMap().Set("result", value.Bool(call.Retcode == 0)).Set("comment", value.TextList(comments)).Set("changes", changes), nil
}

func wording(on bool) (verb, title string) {
	if on {
		return "enable", "Enabled"
	}
	return "disable", "Disabled"
}

func (m module) enable(on bool) runner {
	verb, title := wording(on)
	return func(_ context.Context, call *registry.Call) (value.Value, error) {
		return outcome(call, verb, verb+"d", title+" Job %s in schedule.", m.Enable(call.Text("name"), on, how(call))), nil
	}
}

func (m module) enableAll(on bool) runner {
	verb, title := wording(on)
	return func(_ context.Context, call *registry.Call) (value.Value, error) {
		changes := value.NewMap()
		switch err := m.EnableAll(on, how(call)); {
		case err != nil:
			return failure(call, verb+" the schedule", "", err).Set("changes", changes), nil
		case call.Bool("test"):
			return success("Schedule would be "+verb+"d.").Set("changes", changes), nil
		default:
			return success(title+" schedule on minion.").Set("changes", changes.Set("schedule", value.Text(verb+"d"))), nil
		}
	}
}

func (m module) save(_ context.Context, call *registry.Call) (value.Value, error) {
	if call.Bool("test") {
		return success("Schedule would be saved."), nil
	}
	if err := m.Save(); err != nil {
		return failure(call, "save the schedule", "", err), nil
	}
	return success("Schedule (non-pillar items) saved."), nil
}

func (m module) reload(ctx context.Context, call *registry.Call) (value.Value, error) {
	result := success("Reloaded schedule on minion.")
	if err := m.reloader(ctx, call); err != nil {
		result = failure(call, "reload the schedule", "", err)
	}
	comment, _ := result.Get("comment")
	return result.Set("comment", value.NewList(comment)), nil
}

func (m module) runJob(_ context.Context, call *registry.Call) (value.Value, error) {
	name := call.Text("name")
	if err := m.RunNow(name, call.Bool("force")); err != nil {
		return failure(call, "run job "+name, name, err), nil
	}
	return success(fmt.Sprintf("Scheduling Job %s on minion.", name)), nil
}
