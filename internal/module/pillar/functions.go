// Package pillar has the functions that read the pillar. In a template they read the pillar of the run. As jobs,
// pillar.items and pillar.ls have it rendered anew, and the others read the minion's copy.
package pillar

import (
	"context"
	"errors"
	"fmt"

	"brine/internal/function"
	"brine/internal/language/render"
	"brine/internal/language/render/budget"
	"brine/internal/module/lookup"
	"brine/internal/value"
)

// Functions returns the module's functions.
func Functions() render.Functions {
	const shows = function.ReadOnly | function.ShowsPillar
	const reads = shows | function.UsesPillar
	return render.Functions{
		function.Define(function.Spec{
			Name: "pillar.get", Help: "Return one value from the pillar.", Example: "db:host localhost", Traits: reads,
		}, get),
		function.Define(function.Spec{
			Name: "pillar.fetch", Help: "The same as pillar.get.", Example: "db:host", Traits: reads,
		}, get),
		function.Define(function.Spec{
			Name: "pillar.item", Help: "Return the named values from the pillar, as a map.",
			Example: "db:host db:port", Traits: reads,
		}, item),
		function.Define(function.Spec{
			Name: "pillar.items", Help: "Return the pillar, or the named values from it. A job has it rendered anew.",
			Traits: shows,
		}, items),
		function.Define(function.Spec{
			Name: "pillar.ls", Help: "List the pillar's top keys. A job has it rendered anew.", Traits: shows,
		}, names),
		function.Define(function.Spec{
			Name: "pillar.keys", Help: "List the keys of a map in the pillar.", Example: "db", Traits: reads,
		}, keys),
		function.Define(function.Spec{
			Name: "pillar.raw", Help: "Return the pillar that the minion holds, or one top key's value.",
			Traits: reads,
		}, raw),
		function.Define(function.Spec{
			Name: "pillar.filter_by", Help: "Pick an entry of a map by a value in the pillar.",
			Example: "'{web: 80, db: 5432}' role", Traits: reads,
		}, filterBy),
	}
}

// Envs choose the environment whose pillar is read.
type Envs struct {
	PillarEnv function.Optional[string] `arg:"pillarenv" help:"Render only this environment of pillar_roots, and read that."`
	SaltEnv   function.Optional[string] `arg:"saltenv" help:"Render the pillar anew for this environment, and read that."`
}

// pillar returns the scope's pillar, unless the call names an environment.
func (e Envs) pillar(ctx context.Context, s *render.Scope) (*value.Map, error) {
	if !e.PillarEnv.Given && !e.SaltEnv.Given {
		return s.Pillar, nil
	}
	if s.Host == nil || !s.Host.Has("pillar.items") {
		return nil, errors.New("another environment's pillar can be read only on a minion; " +
			"remove pillarenv and saltenv")
	}
	keywords := value.NewMap().Set("pillarenv", value.TextOrBytes(e.PillarEnv.Value)).
		Set("saltenv", value.TextOrBytes(e.SaltEnv.Value))
	result, retcode, err := s.Host.Call(ctx, "pillar.items", nil, keywords)
	pillar, isMap := result.(*value.Map)
	if err == nil && (retcode != 0 || !isMap) {
		err = errors.New("that environment's pillar failed to render; run pillar.items with it to see why")
	}
	return pillar, err
}

type getArgs struct {
	Key              string                         `arg:"key,required" help:"A key, or a path such as site:rack."`
	Default          function.Optional[value.Value] `arg:"default" default:"''" help:"The answer for a key that is not there."`
	Merge            bool                           `arg:"merge" default:"false" help:"Lay the value over a copy of default, if both are maps or both lists."`
	MergeNestedLists function.Optional[bool]        `arg:"merge_nested_lists" help:"Join the lists inside merged maps; pillar_merge_lists unless given."`
	Delimiter        string                         `arg:"delimiter" default:":" help:"What separates the steps of a path."`
	Envs
}

func get(ctx context.Context, s *render.Scope, args *getArgs) (value.Value, error) {
	pillar, err := args.pillar(ctx, s)
	if err != nil {
		return nil, err
	}
	item, found := value.Traverse(pillar, args.Key, args.Delimiter)
	switch {
	case !found && !args.Default.Given && lookup.Flag(s, "pillar_raise_on_missing"):
		return nil, fmt.Errorf("the pillar has no %.200q, and pillar_raise_on_missing is set; give a default", args.Key)
	case !found && args.Merge:
		return budget.NewWalk(ctx).Copy(args.Default.Value, 0)
	case !found:
		return args.Default.Value, nil
	case !args.Merge:
		return item, nil
	}
	switch fallback := args.Default.Value.(type) {
	case *value.Map:
		if over, isMap := item.(*value.Map); isMap {
			mergeLists := args.MergeNestedLists.Or(lookup.Flag(s, "pillar_merge_lists"))
			return budget.NewWalk(ctx).Merge(fallback, over, "recurse", mergeLists)
		}
	case *value.List:
		if more, isList := item.(*value.List); isList {
			return budget.NewWalk(ctx).Extended(fallback, more, 0)
		}
	}
	return item, nil
}

type itemArgs struct {
	Keys           []string `arg:"keys,rest" help:"Keys, or paths such as site:rack."`
	lookup.Options `arg:",option"`
	Envs           `arg:",option"`
}

func item(ctx context.Context, s *render.Scope, args *itemArgs) (value.Value, error) {
	pillar, err := args.pillar(ctx, s)
	return args.Each(pillar, args.Keys), err
}

// ItemsArgs are the arguments of pillar.items and its relatives.
type ItemsArgs struct {
	Keys           []string   `arg:"key,rest" help:"Only these keys, or paths such as db:host."`
	Override       *value.Map `arg:"pillar,option,secret" help:"Data to lay over the pillar, for this call only."`
	Envs           `arg:",option"`
	lookup.Options `arg:",option"`
}

// Choose returns the keys that the call names, or the whole pillar if it names none.
func (a *ItemsArgs) Choose(pillar *value.Map) *value.Map {
	if len(a.Keys) == 0 {
		return pillar
	}
	return a.Each(pillar, a.Keys)
}

func (a *ItemsArgs) read(ctx context.Context, s *render.Scope) (*value.Map, error) {
	if s.Job != nil {
		pillar, err := s.Job.RenderPillar(ctx, a.SaltEnv.Value, a.PillarEnv.Value, a.Override)
		return a.Choose(pillar), err
	}
	pillar, err := a.pillar(ctx, s)
	if err == nil && a.Override.Len() > 0 {
		strategy, _ := lookup.Entry(s.Opts, value.Text("pillar_source_merging_strategy")).(value.Text)
		mergeLists := lookup.Flag(s, "pillar_merge_lists")
		pillar, err = budget.NewWalk(ctx).Merge(pillar, a.Override, budget.MergeStrategy(strategy), mergeLists)
	}
	return a.Choose(pillar), err
}

func items(ctx context.Context, s *render.Scope, args *ItemsArgs) (value.Value, error) {
	chosen, err := args.read(ctx, s)
	if err != nil || chosen != s.Pillar {
		return chosen, err
	}
	return budget.NewWalk(ctx).Copy(chosen, 0)
}

func names(ctx context.Context, s *render.Scope, args *ItemsArgs) (value.Value, error) {
	chosen, err := args.read(ctx, s)
	return lookup.Keys(chosen), err
}

type keysArgs struct {
	Key       string `arg:"key,required" help:"A key, or a path such as site:rack."`
	Delimiter string `arg:"delimiter" default:":" help:"What separates the steps of a path."`
}

func keys(_ context.Context, s *render.Scope, args *keysArgs) (value.Value, error) {
	item, found := value.Traverse(s.Pillar, args.Key, args.Delimiter)
	if !found {
		return nil, fmt.Errorf("the pillar has no %.200q", args.Key)
	}
	entries, isMap := item.(*value.Map)
	if !isMap {
		return nil, fmt.Errorf("%.200q is of type %s, so it has no keys", args.Key, item.TypeName())
	}
	return lookup.Keys(entries), nil
}

type rawArgs struct {
	Key string `arg:"key" help:"A top key."`
}

func raw(_ context.Context, s *render.Scope, args *rawArgs) (value.Value, error) {
	if args.Key == "" {
		return lookup.ShallowCopy(s.Pillar), nil
	}
	if item, found := s.Pillar.Get(args.Key); found {
		return item, nil
	}
	return value.NewMap(), nil
}

type filterByArgs struct {
	lookup.Entries
	Pillar string `arg:"pillar,required" help:"The path of the value to pick by."`
	lookup.Filter
}

func filterBy(ctx context.Context, s *render.Scope, args *filterByArgs) (value.Value, error) {
	return args.Pick(ctx, args.LookupDict, s.Pillar, args.Pillar)
}
