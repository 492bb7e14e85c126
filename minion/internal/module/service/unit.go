package service

import (
	"cmp"
	"context"
	"strings"

	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/proc"
	"brine/minion/internal/system/services"
)

// unit is the service of one state, with the steps that are planned for it so far.
type unit struct {
	host         *module.Host
	manager      services.Manager
	name         services.Name
	installed    bool
	restartLater func(context.Context, *proc.Tree) error

	steps []step
	// changes is nil until a step is planned that changes something.
	changes *value.Map
	// unmasks says that an earlier step removes a mask.
	unmasks bool
}

// step is one line of the state's comment, and the change behind it if there is one.
type step struct {
	// planned continues "Service NAME" in a test run.
	planned string
	// apply returns what happened in the same form, and the state's changes if it made any.
	apply func(context.Context) (happened string, changes *value.Map, err error)
}

func (s system) find(ctx context.Context, host *module.Host, name services.Name) (*unit, error) {
	manager, err := s.detect(host.Tree, services.Scope{})
	if err != nil {
		return nil, err
	}
	installed, err := manager.Available(ctx, name)
	return &unit{host: host, manager: manager, name: name, installed: installed, restartLater: s.RestartLater}, err
}

func (u *unit) sentence(predicate string) string {
	return "Service " + u.name.String() + " " + predicate
}

// changed returns the state's changes. As in Salt, the value is False for a stop and otherwise True.
func (u *unit) changed(up bool) *value.Map {
	return value.NewMap().Set(u.name.String(), value.Bool(up))
}

// report adds a step that only says how things are.
func (u *unit) report(predicate string) {
	u.steps = append(u.steps, step{predicate, func(context.Context) (string, *value.Map, error) {
		return predicate, nil, nil
	}})
}

// add adds a step that changes something.
func (u *unit) add(done string, up bool, apply func(context.Context) (string, *value.Map, error)) {
	u.steps, u.changes = append(u.steps, step{"would be " + done, apply}), u.changed(up)
}

func (u *unit) plan() state.Plan {
	var lines []string
	for _, each := range u.steps {
		lines = append(lines, u.sentence(each.planned))
	}
	plan := state.Plan{Changes: u.changes, Comment: strings.Join(lines, "\n")}
	if u.changes != nil {
		plan.Apply = u.apply
	}
	return plan
}

// apply takes the steps in order, and stops at the first that fails.
func (u *unit) apply(ctx context.Context) (state.Result, error) {
	var lines []string
	var all *value.Map
	for _, each := range u.steps {
		happened, changes, err := each.apply(ctx)
		if all = cmp.Or(changes, all); err != nil {
			return state.Changed(all, ""), err
		}
		lines = append(lines, u.sentence(happened))
	}
	return state.Changed(all, strings.Join(lines, "\n")), nil
}

func (u *unit) isSelf(ctx context.Context) bool {
	return u.restartLater != nil && u.manager.IsSelf(ctx, u.name)
}

// isRunning counts the minion itself also if it was started by hand, since a second one would only fail.
func (u *unit) isRunning(ctx context.Context, signature string) (bool, error) {
	running, err := u.manager.Running(ctx, u.name, signature)
	return running || (err == nil && u.isSelf(ctx)), err
}
