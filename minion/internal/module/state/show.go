package state

import (
	"context"
	"slices"

	"brine/minion/internal/module"

	"brine/internal/function"
	"brine/internal/language/sls"
	"brine/internal/value"
)

// showFunctions only render. They take no lock, and do not check that the state functions exist.
func (m *runner) showFunctions() module.Functions {
	return module.Functions{
		defineShow(m, function.Spec{
			Name: "state.show_sls", Help: "Return what some SLS files render to.",
			Example: "nginx", Traits: function.ReturnsPillar,
		}, showSLS),
		defineShow(m, function.Spec{
			Name: "state.show_low_sls", Help: "Return the states of some SLS files in order, as they are declared.",
			Example: "nginx", Traits: function.ReturnsPillar,
		}, showLowSLS),
		defineShow(m, function.Spec{
			Name: "state.show_top", Help: "Return the SLS names that the top file gives, by environment.",
			Traits: function.ReturnsPillar,
		}, showTop),
		defineShow(m, function.Spec{
			Name: "state.show_highstate", Help: "Return what the SLS files that the top file gives render to.",
			Traits: function.ReturnsPillar,
		}, showHighstate),
		defineShow(m, function.Spec{
			Name:   "state.show_lowstate",
			Help:   "Return the states that the top file gives in order, after extend, exclude and requisites.",
			Traits: function.ReturnsPillar,
		}, showLowstate),
		defineShow(m, function.Spec{
			Name: "state.show_states", Help: "Return the names of the SLS files whose states the top file gives.",
			Traits: function.ReturnsPillar,
		}, showStates),
		defineShow(m, function.Spec{
			Name: "state.sls_exists", Help: "Say whether some SLS files exist and render.", Example: "nginx",
		}, slsExists),
		defineShow(m, function.Spec{
			Name: "state.id_exists", Help: "Say whether some SLS files declare some ids.",
			Example: "nginx_config nginx",
		}, idExists),
	}
}

func defineShow[A interface{ session() sessionArgs }](
	m *runner, spec function.Spec, show func(context.Context, *session, A) (value.Value, error),
) module.Function {
	spec.Traits |= function.FetchesPillar
	return function.Define(spec, func(ctx context.Context, call *module.Call, args A) (value.Value, error) {
		s, err := m.open(ctx, call, args.session(), false)
		if err != nil {
			return answer(ctx, call, nil, err)
		}
		defer s.sources.Close()
		result, err := show(ctx, s, args)
		return answer(ctx, call, result, err)
	})
}

type showArgs struct {
	modsArgs
	sessionArgs
}

func showSLS(ctx context.Context, s *session, args *showArgs) (value.Value, error) {
	return high(sls.Load(ctx, s.scope, s.named(args.Mods)))
}

func showHighstate(ctx context.Context, s *session, _ *sessionArgs) (value.Value, error) {
	entries, err := s.fromTop(ctx)
	if err != nil {
		return nil, err
	}
	return high(sls.Load(ctx, s.scope, entries))
}

func high(tree *sls.Tree) (value.Value, error) { return tree.High(), refuse(tree.Findings) }

func (s *session) declared(ctx context.Context, mods []string) ([]*sls.Chunk, error) {
	tree := sls.Load(ctx, s.scope, s.named(mods))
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

func showLowSLS(ctx context.Context, s *session, args *showArgs) (value.Value, error) {
	return low(s.declared(ctx, args.Mods))
}

func showLowstate(ctx context.Context, s *session, _ *sessionArgs) (value.Value, error) {
	return low(s.compiledFromTop(ctx))
}

func low(chunks []*sls.Chunk, err error) (value.Value, error) {
	list := value.NewList()
	for _, chunk := range chunks {
		list.Items = append(list.Items, chunk.Low)
	}
	return list, err
}

func showStates(ctx context.Context, s *session, _ *sessionArgs) (value.Value, error) {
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

func showTop(ctx context.Context, s *session, _ *sessionArgs) (value.Value, error) {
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

func slsExists(ctx context.Context, s *session, args *showArgs) (value.Value, error) {
	return value.Bool(!sls.HasFault(sls.Load(ctx, s.scope, s.named(args.Mods)).Findings)), ctx.Err()
}

type idExistsArgs struct {
	IDs []string `arg:"ids,required" help:"The ids, with commas between."`
	showArgs
}

func idExists(ctx context.Context, s *session, args *idExistsArgs) (value.Value, error) {
	chunks, err := s.declared(ctx, args.Mods)
	declared := map[string]bool{}
	for _, chunk := range chunks {
		declared[chunk.ID] = true
	}
	return value.Bool(!slices.ContainsFunc(args.IDs, func(id string) bool { return !declared[id] })), err
}
