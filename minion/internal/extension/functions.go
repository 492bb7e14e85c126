package extension

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"brine/internal/extfile"
	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/registry"
	"brine/minion/internal/scope"
)

// Functions returns the saltutil.* functions that install and list extensions.
func (m *Manager) Functions() []registry.Function {
	params := []function.Param{
		{Name: "saltenv", Type: function.List, Help: "The environments to read. Without any, those that the top file gives, or base."},
		{Name: "refresh", Type: function.Bool, Default: value.Bool(true), Help: "After a sync of grains, refresh the pillar."},
	}
	functions := []registry.Function{
		{Run: m.syncAll, Spec: function.Spec{Name: "saltutil.sync_all", Help: "Install the extensions of the file server, and list those that changed.", Params: params}},
		{Run: m.listInstalled, Spec: function.Spec{Name: "saltutil.list_extmods", Help: "List the installed extensions.", Traits: function.ReadOnly}},
		{
			Spec: function.Spec{Name: "saltutil.refresh_modules", Help: "Accepted as in Salt; a sync takes effect by itself.", Traits: function.ReadOnly},
			Run:  func(context.Context, *registry.Call) (value.Value, error) { return value.Bool(true), nil },
		},
	}
	for _, kind := range extfile.Kinds() {
		functions = append(functions, registry.Function{
			Spec: function.Spec{Name: "saltutil.sync_" + string(kind), Help: fmt.Sprintf("Install the extensions in _%s, and list those that changed.", kind), Params: params},
			Run: func(ctx context.Context, call *registry.Call) (value.Value, error) {
				outcome, err := m.syncFor(ctx, call, kind)
				return value.TextList(labels(outcome.changed, kind)), err
			},
		})
	}
	return functions
}

func labels(entries []*entry, kinds ...extfile.Kind) (found []string) {
	for _, e := range entries {
		if slices.Contains(kinds, e.Kind) {
			found = append(found, e.label())
		}
	}
	return found
}

func (m *Manager) syncAll(ctx context.Context, call *registry.Call) (value.Value, error) {
	outcome, err := m.syncFor(ctx, call, extfile.Kinds()...)
	result, skipped := value.NewMap(), value.NewMap()
	for _, kind := range extfile.Kinds() {
		result.Set(string(kind), value.TextList(labels(outcome.changed, kind)))
	}
	for _, e := range outcome.skipped {
		result.Set("skipped", skipped.Set(e.Source, value.Text(e.Fault)))
	}
	return result, err
}

func (m *Manager) syncFor(ctx context.Context, call *registry.Call, kinds ...extfile.Kind) (Outcome, error) {
	envs, err := m.envsFor(ctx, call)
	if err != nil {
		return Outcome{}, err
	}
	outcome, err := m.Sync(ctx, call.Tree, Request{Kinds: kinds, Envs: envs, AllGrains: true})
	if err != nil {
		return outcome, err
	}
	faults := outcome.Faults
	if call.Bool("refresh") && slices.Contains(kinds, extfile.Grains) {
		if _, sources, err := m.Scopes().Open(ctx, call, scope.Request{FreshPillar: true}); err != nil {
			faults = append(faults, "The pillar is not refreshed: "+err.Error())
		} else {
			sources.Close()
		}
	}
	if len(faults) == 0 {
		return outcome, nil
	}
	if changed := labels(outcome.changed, kinds...); len(changed) > 0 {
		faults = append(faults, "Installed: "+strings.Join(changed, ", "))
	}
	return outcome, errors.New(strings.Join(faults, "\n"))
}

func (m *Manager) envsFor(ctx context.Context, call *registry.Call) ([]string, error) {
	if envs := call.Texts("saltenv"); len(envs) > 0 {
		return envs, nil
	}
	opened, sources, err := m.Scopes().Open(ctx, call, scope.Request{NoPillar: true})
	if err != nil {
		return nil, err
	}
	defer sources.Close()
	shown, _, err := opened.Host.Call(ctx, "state.show_top", nil, nil)
	if err != nil {
		return nil, err
	}
	top, ok := shown.(*value.Map)
	if !ok {
		return nil, fmt.Errorf("cannot tell the environments from the top file, so give saltenv: %s", value.Str(shown))
	}
	var envs []string
	for env := range top.All() {
		envs = append(envs, value.Str(env))
	}
	if len(envs) == 0 {
		envs = []string{opened.Env}
	}
	return envs, nil
}

func (m *Manager) listInstalled(context.Context, *registry.Call) (value.Value, error) {
	names, result := map[extfile.Kind][]string{}, value.NewMap()
	for _, e := range m.Current().entries {
		if e.installed() {
			names[e.Kind] = append(names[e.Kind], e.Name)
			result.Set(string(e.Kind), value.TextList(names[e.Kind]))
		}
	}
	return result, nil
}

// Refreshing has saltutil.refresh_grains, which is among functions, run the grains extensions too.
func (m *Manager) Refreshing(functions []registry.Function) []registry.Function {
	at := slices.IndexFunc(functions, func(f registry.Function) bool { return f.Name == "saltutil.refresh_grains" })
	refresh := functions[at].Run
	functions[at].Run = func(ctx context.Context, call *registry.Call) (value.Value, error) {
		result, err := refresh(ctx, call)
		if err != nil {
			return nil, err
		}
		outcome, err := m.RefreshGrains(ctx, call.Tree)
		if len(outcome.Faults) > 0 {
			// Not an error, which would fail every state that has reload_grains.
			call.Retcode, result = 1, value.TextOrBytes(strings.Join(outcome.Faults, "\n"))
		}
		return result, err
	}
	return functions
}
