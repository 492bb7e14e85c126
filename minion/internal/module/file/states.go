package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"brine/internal/function"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/safefs"
	"brine/minion/internal/system/users"
)

func states() module.States {
	return module.States{
		managedState(), directoryState(), symlinkState(), absentState(),
		replaceState(), appendState(), prependState(), recurseState(), blockreplaceState(),
		commentState(), uncommentState(), copyState(), renameState(), serializeState(),
		existsState(), missingState(), touchState(), optionsPresentState(), optionsAbsentState(),
	}
}

// runCache is what the file states of one run share.
type runCache struct {
	batch *safefs.Batch
	ids   users.Cache
	// diffBytes counts the diffs so far, which all go into one result.
	diffBytes int64
	// trees has, by name, the paths that each file.recurse manages.
	trees map[string][]string
}

// task is one file state, from its plan to its result.
type task struct {
	*module.Host
	*runCache
	// path is the state's name, with ~ expanded.
	path  string
	users *users.Directory
	// hidesContent is set by show_changes: False.
	hidesContent bool
	// unknownAccounts and missingPath are what the plan needs, and an earlier state may provide.
	unknownAccounts []error
	missingPath     error
	// heldBytes counts the rendered text that the plan keeps.
	heldBytes int
}

// pathArguments is a pointer to a struct of arguments that embeds nameArgs.
type pathArguments interface{ path() string }

// defineState declares a state whose name is a path. Its planner gets a task, and need not set the plan's Unmet.
func defineState[A pathArguments](
	spec function.Spec, planner func(context.Context, *task, A) (state.Plan, error),
) module.State {
	return state.Define(spec, func(ctx context.Context, host *module.Host, args A) (plan state.Plan, err error) {
		t := &task{Host: host, runCache: state.Shared[runCache](host.Run), users: host.Tree.Users()}
		t.users.IDs = &t.ids
		if t.batch == nil {
			t.batch = &safefs.Batch{}
			host.AfterRun(t.batch.Sync)
		}
		if shown, ok := any(args).(interface{ hides() bool }); ok {
			t.hidesContent = shown.hides()
		}
		if t.path, err = safefs.Resolve(ctx, t.users, args.path()); err != nil {
			return plan, err
		}
		plan, err = planner(ctx, t, args)
		plan.Unmet = cmp.Or(errors.Join(t.unknownAccounts...), t.missingPath)
		for _, unknown := range t.unknownAccounts {
			plan.Warnings = append(plan.Warnings, unknown.Error())
		}
		if plan.Unmet != nil && plan.Apply == nil {
			plan.Comment = "" // The engine then says what is lacking.
		}
		return plan, err
	})
}

// locate finds a place, and keeps it open until the plan has been applied or dropped.
func (t *task) locate(path string, follow bool) (*safefs.Place, error) {
	place, err := t.batch.Locate(path, follow)
	if err == nil {
		t.Defer(place.Close)
	}
	return place, err
}

// needParent leaves the plan unmet if the directory of a place is missing, and the state may not create it.
func (t *task) needParent(place *safefs.Place, makedirs bool) {
	if !place.HasParent() && !makedirs {
		const format = "the directory %s does not exist: create it first, or set makedirs to True"
		t.missingPath = fmt.Errorf(format, filepath.Dir(place.Path))
	}
}

// correct is the plan for a "File" or "Directory" that needs no change.
func (t *task) correct(kind string) state.Plan {
	return state.NoChange(kind + " " + t.path + " is in the correct state")
}

// update is the plan for a "File" or "Directory" that does. As in Salt, the changes
// that apply returns need not have the form of those that a test run reports.
func (t *task) update(kind string, pending *value.Map, apply func(context.Context) (*value.Map, error)) state.Plan {
	return state.Plan{
		Changes: pending, Comment: kind + " " + t.path + " would be changed",
		Apply: func(ctx context.Context) (state.Result, error) {
			changes, err := apply(ctx)
			return state.Changed(changes, kind+" "+t.path+" updated"), err
		},
	}
}

// predicting returns a plan whose test run reports other changes than its real run does.
func predicting(pending *value.Map, plan state.Plan) state.Plan {
	plan.Changes = pending
	return plan
}

func change(key, text string) *value.Map { return value.NewMap().Set(key, value.TextOrBytes(text)) }
