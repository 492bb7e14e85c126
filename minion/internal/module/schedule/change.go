package schedule

import (
	"context"
	"errors"
	"fmt"

	"brine/internal/function"
	"brine/minion/internal/module"

	"brine/internal/value"
	"brine/minion/internal/schedule"
)

type testArgs struct {
	Test bool `arg:"test,option" default:"false" help:"Report what would change, and change nothing."`
}

type changeArgs struct {
	testArgs
	Persist     bool `arg:"persist,option" default:"true" help:"False makes the change last only until the minion stops."`
	offlineArgs `arg:",option"`
}

func (a *changeArgs) how() schedule.How { return schedule.How{Test: a.Test, Persist: a.Persist} }

type changeOneArgs struct {
	nameArgs
	changeArgs
}

type entryArgs struct {
	Function           function.Optional[string] `arg:"function,option" help:"The function to run."`
	schedule.EntryArgs `arg:",option"`
	changeOneArgs
	Others *value.Map `arg:"others,keywords" help:"Refused by name, as returner is."`
}

func (a *entryArgs) options() *value.Map {
	given := a.Given(a.Function)
	for key, item := range a.Others.All() {
		given.Put(key, item)
	}
	return given
}

// outcome returns the result of a change to one entry. done is the past form of verb.
func (args *changeOneArgs) outcome(call *module.Call, verb, done, comment string, err error) *value.Map {
	name, changes := args.Name, value.NewMap()
	switch {
	case err != nil:
		return failure(call, verb+" job "+name, name, err).Set("changes", changes)
	case args.Test:
		return success(fmt.Sprintf("Job: %s would be %s.", name, done)).Set("changes", changes)
	default:
		return success(fmt.Sprintf(comment, name)).Set("changes", changes.Set(name, value.Text(done)))
	}
}

func (s functions) add(_ context.Context, call *module.Call, args *entryArgs) (value.Value, error) {
	err := s.Add(args.Name, args.options(), args.how())
	return args.outcome(call, "add", "added", "Added job: %s to schedule.", err), nil
}

func (s functions) modify(_ context.Context, call *module.Call, args *entryArgs) (value.Value, error) {
	name := args.Name
	before, after, err := s.Modify(name, args.options(), args.how())
	result := args.outcome(call, "modify", "modified", "Modified job: %s in schedule.", err)
	switch {
	case err != nil:
		return result, nil //nolint:nilerr // The result says that it failed.
	case after == nil:
		return success(fmt.Sprintf("Job %s in correct state", name)).Set("changes", value.NewMap()), nil
	default:
		change := value.NewMap().Set("old", before).Set("new", after)
		return result.Set("changes", value.NewMap().Set(name, change)), nil
	}
}

func deletion(configured bool) string {
	if configured {
		return "Deleted Job %s from schedule. It comes back at the next start or reload, " +
			"unless it is removed from the minion's configuration."
	}
	return "Deleted Job %s from schedule."
}

func (s functions) delete(_ context.Context, call *module.Call, args *changeOneArgs) (value.Value, error) {
	configured, err := s.Delete(args.Name, args.how())
	return args.outcome(call, "delete", "removed", deletion(configured), err), nil
}

func (s functions) purge(_ context.Context, call *module.Call, args *changeArgs) (value.Value, error) {
	entries, _, err := s.List()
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
		switch configured, err := s.Delete(entry.Name, args.how()); {
		case errors.Is(err, schedule.ErrNotFound):
		case err != nil:
			call.Retcode = 1
			comments = append(comments, fmt.Sprintf("Cannot delete job %s: %v.", entry.Name, err))
		case args.Test:
			comments = append(comments, fmt.Sprintf("Job: %s would be removed.", entry.Name))
		default:
			changes.Set(entry.Name, value.Text("removed"))
			comments = append(comments, fmt.Sprintf(deletion(configured), entry.Name))
		}
	}
	return value.NewMap().Set("result", value.Bool(call.Retcode == 0)).
		Set("comment", value.TextList(comments)).Set("changes", changes), nil
}

func wording(on bool) (verb, title string) {
	if on {
		return "enable", "Enabled"
	}
	return "disable", "Disabled"
}

func (s functions) enable(on bool) body[*changeOneArgs] {
	verb, title := wording(on)
	return func(_ context.Context, call *module.Call, args *changeOneArgs) (value.Value, error) {
		err := s.Enable(args.Name, on, args.how())
		return args.outcome(call, verb, verb+"d", title+" Job %s in schedule.", err), nil
	}
}

func (s functions) enableAll(on bool) body[*changeArgs] {
	verb, title := wording(on)
	return func(_ context.Context, call *module.Call, args *changeArgs) (value.Value, error) {
		changes := value.NewMap()
		switch err := s.EnableAll(on, args.how()); {
		case err != nil:
			return failure(call, verb+" the schedule", "", err).Set("changes", changes), nil
		case args.Test:
			return success("Schedule would be "+verb+"d.").Set("changes", changes), nil
		default:
			changes.Set("schedule", value.Text(verb+"d"))
			return success(title+" schedule on minion.").Set("changes", changes), nil
		}
	}
}

func (s functions) save(_ context.Context, call *module.Call, args *testArgs) (value.Value, error) {
	if args.Test {
		return success("Schedule would be saved."), nil
	}
	if err := s.Save(); err != nil {
		return failure(call, "save the schedule", "", err), nil
	}
	return success("Schedule (non-pillar items) saved."), nil
}

func (s functions) reload(ctx context.Context, call *module.Call, _ *function.NoArgs) (value.Value, error) {
	result := success("Reloaded schedule on minion.")
	if err := s.reloader(ctx, call); err != nil {
		result = failure(call, "reload the schedule", "", err)
	}
	comment, _ := result.Get("comment")
	return result.Set("comment", value.NewList(comment)), nil
}

type runJobArgs struct {
	nameArgs
	Force bool `arg:"force" default:"false" help:"Run it even if it is disabled."`
}

func (s functions) runJob(_ context.Context, call *module.Call, args *runJobArgs) (value.Value, error) {
	name := args.Name
	if err := s.RunNow(name, args.Force); err != nil {
		return failure(call, "run job "+name, name, err), nil
	}
	return success(fmt.Sprintf("Scheduling Job %s on minion.", name)), nil
}
