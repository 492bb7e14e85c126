// Package pillar provides the functions that have the pillar rendered anew.
// Those that read the minion's copy, such as pillar.get, are in package render.
package pillar

import (
	"context"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/registry"
	"brine/minion/internal/scope"
)

type module struct {
	scopes *scope.Opener
}

// Functions returns the module's functions. They are read-only also so that no pillar is written to the journal.
func Functions(scopes *scope.Opener) []registry.Function {
	m := module{scopes}
	reader := func(name, help string, shape func(*value.Map) value.Value) registry.Function {
		return registry.Function{
			Spec: function.Spec{
				Name: name, Help: help, Traits: function.ReadOnly,
				Rest: &function.Param{Name: "key", Type: function.Text, Help: "Only these keys, or paths such as db:host."},
				Options: []function.Param{
					{Name: "pillar", Type: function.Map, Help: "Data to lay over the pillar, for this call only."},
					{Name: "pillarenv", Type: function.Text, Help: "Render only this environment of pillar_roots."},
					{Name: "saltenv", Type: function.Text, Help: "Stands for pillarenv if pillarenv_from_saltenv is set."},
				},
			},
			Run: func(ctx context.Context, call *registry.Call) (value.Value, error) {
				items, err := m.items(ctx, call)
				if err != nil {
					return nil, err
				}
				return shape(items), nil
			},
		}
	}
	whole := func(items *value.Map) value.Value { return items }
	return []registry.Function{
		reader("pillar.data", "The same as pillar.items.", whole),
		reader("pillar.obfuscate", "Like pillar.items, with each value replaced by its type.", func(items *value.Map) value.Value { return obfuscate(items) }),
		{Run: m.refresh, Spec: function.Spec{
			Name: "saltutil.refresh_pillar", Help: "Replace the minion's copy of its pillar, and return once that is done.", Traits: function.Urgent,
			Params: []function.Param{
				{Name: "wait", Type: function.Bool, Help: "Accepted as in Salt; it always waits."},
				{Name: "timeout", Type: function.Number, Help: "Accepted as in Salt; it has no effect."},
				{Name: "clean_cache", Type: function.Bool, Help: "Accepted as in Salt; no cache can be stale."},
			},
		}},
	}
}

func (m module) fresh(ctx context.Context, call *registry.Call, request scope.Request) (*value.Map, error) {
	request.FreshPillar = true
	opened, sources, err := m.scopes.Open(ctx, call, request)
	if err != nil {
		return nil, err
	}
	sources.Close()
	return opened.Pillar, nil
}

func (m module) refresh(ctx context.Context, call *registry.Call) (value.Value, error) {
	_, err := m.fresh(ctx, call, scope.Request{})
	return value.Bool(true), err
}

func (m module) items(ctx context.Context, call *registry.Call) (*value.Map, error) {
	all, err := m.fresh(ctx, call, scope.Request{Env: call.Text("saltenv"), PillarEnv: call.Text("pillarenv"), Pillar: call.Map("pillar")})
	if err != nil || len(call.Rest()) == 0 {
		return all, err
	}
	chosen := value.NewMap()
	for _, path := range call.Rest() {
		item, found := value.Traverse(all, value.Str(path), "")
		if !found {
			item = value.Text("")
		}
		chosen.Put(path, item)
	}
	return chosen, nil
}

// obfuscate names the types as Python does.
func obfuscate(v value.Value) value.Value {
	switch v := v.(type) {
	case *value.Map:
		hidden := value.NewMap()
		for key, item := range v.All() {
			hidden.Put(key, obfuscate(item))
		}
		return hidden
	case *value.List:
		hidden := value.NewList()
		for _, item := range v.Items {
			hidden.Items = append(hidden.Items, obfuscate(item))
		}
		return hidden
	case value.Text:
		return value.Text("<str>")
	case value.Bytes:
		return value.Text("<bytes>")
	case value.Int:
		return value.Text("<int>")
	case value.Float:
		return value.Text("<float>")
	case value.Bool:
		return value.Text("<bool>")
	default:
		return value.Text("<NoneType>")
	}
}
