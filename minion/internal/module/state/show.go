package state

import (
	"context"
	"slices"

	"brine/internal/function"
	"brine/internal/language/sls"
	"brine/internal/value"
	"brine/minion/internal/registry"
)

// showFunctions render and run nothing. They take no lock, and do not ask whether the state functions exist.
func (m *module) showFunctions() []registry.Function {
	options := scopeOptions()
	define := func(name, help string, show func(context.Context, *session) (value.Value, error), params ...function.Param) registry.Function {
		return registry.Function{
			Spec: function.Spec{Name: name, Help: help, Params: params, Options: options},
			Run: func(ctx context.Context, call *registry.Call) (value.Value, error) {
				s, err := m.open(ctx, call, false)
				if err != nil {
					return answer(ctx, call, nil, err)
				}
				defer s.sources.Close()
				result, err := show(ctx, s)
				return answer(ctx, call, result, err)
			},
		}
	}
	mods := modsParam(true)
	return []registry.Function{
		define("state.show_sls", "Return what some SLS files render to.", showSLS, mods),
		define("state.show_low_sls", "Return the states of some SLS files in order, as they are declared.", showLowSLS, mods),
		define("state.show_top", "Return the SLS names that the top file gives, by environment.", showTop),
		define("state.show_highstate", "Return what the SLS files that the top file gives render to.", showHighstate),
		define("state.show_lowstate", "Return the states that the top file gives in order, after extend, exclude and requisites.", showLowstate),
		define("state.show_states", "Return the names of the SLS files whose states the top file gives.", showStates),
		define("state.sls_exists", "Say whether some SLS files exist and render.", slsExists, mods),
		define("state.id_exists", "Say whether some SLS files declare some ids.", idExists,
			function.Param{Name: "ids", Type: function.List, Required: true, Help: "The ids, with commas between."}, mods),
	}
}

func showSLS(ctx context.Context, s *session) (value.Value, error) {
	return high(sls.Load(ctx, s.scope, s.named()))
}

func showHighstate(ctx context.Context, s *session) (value.Value, error) {
	entries, err := s.fromTop(ctx)
	if err != nil {
		return nil, err
	}
	return high(sls.Load(ctx, s.scope, entries))
}

func high(tree *sls.Tree) (value.Value, error) { return tree.High(), refuse(tree.Findings) }

func (s *session) declared(ctx context.Context) ([]*sls.Chunk, error) {
	tree := sls.Load(ctx, s.scope, s.named())
	chunks := tree.Declared()
	return chunks, refuse(tree.Findings)
}

func (s *session) compiledFromTop(ctx context.Context) ([]*sls.Chunk, error) {
	entries, err := s.fromTop(ctx)
	if err != nil {
		return nil, err
	}
	chunks, findings := sls.Compile(ctx, s.scope, entries)
	return chunks, refuse(findings)
}

func showLowSLS(ctx context.Context, s *session) (value.Value, error) { return low(s.declared(ctx)) }

func showLowstate(ctx context.Context, s *session) (value.Value, error) {
	return low(s.compiledFromTop(ctx))
}

func low(chunks []*sls.Chunk, err error) (value.Value, error) {
	list := value.NewList()
	for _, chunk := range chunks {
		list.Items = append(list.Items, chunk.Low)
	}
	return list, err
}

func showStates(ctx context.Context, s *session) (value.Value, error) {
	chunks, err := s.compiledFromTop(ctx)
	names, seen := value.NewList(), map[string]bool{}
	for _, chunk := range chunks {
		if !seen[chunk.File.SLS] {
			seen[chunk.File.SLS] = true
			names.Items = append(names.Items, value.Text(chunk.File.SLS))
		}
	}
	return names, err
}

func showTop(ctx context.Context, s *session) (value.Value, error) {
	entries, err := s.fromTop(ctx)
	envs := value.NewMap()
	for _, entry := range entries {
		if _, found := envs.Get(entry.Env); !found {
			envs.Set(entry.Env, value.NewList())
		}
		names, _ := envs.Get(entry.Env)
		list := names.(*value.List)
		list.Items = append(list.Items, value.Text(entry.SLS))
	}
	return envs, err
}

func slsExists(ctx context.Context, s *session) (value.Value, error) {
	return value.Bool(!sls.HasFault(sls.Load(ctx, s.scope, s.named()).Findings)), ctx.Err()
}

func idExists(ctx context.Context, s *session) (value.Value, error) {
	chunks, err := s.declared(ctx)
	declared := map[string]bool{}
	for _, chunk := range chunks {
		declared[chunk.ID] = true
	}
	return value.Bool(!slices.ContainsFunc(s.Texts("ids"), func(id string) bool { return !declared[id] })), err
}
