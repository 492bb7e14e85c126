package render

import (
	"context"
	"errors"
	"fmt"

	"brine/internal/function"
	"brine/internal/value"
)

func pillarFunctions() []Function {
	pillarEnv := optional("pillarenv", function.Text, nil, "Render the pillar of this environment, and read that.")
	saltEnv := optional("saltenv", function.Text, nil, "Render the pillar anew for this environment, and read that.")
	get := []function.Param{
		keyParam(), defaultParam(),
		flag("merge", false, "Lay the value over a copy of default, if both are maps or both lists."),
		optional("merge_nested_lists", function.Bool, nil, "Join the lists inside merged maps; pillar_merge_lists unless given."),
		delimiterParam(), pillarEnv, saltEnv,
	}
	const keys = "Keys, or paths such as site:rack."
	all := []Function{
		define("pillar.get", "Return one value from the pillar.", pillarGet, get...),
		define("pillar.fetch", "The same as pillar.get.", pillarGet, get...),
		define("pillar.item", "Return the named values from the pillar, as a map.", pillarItem).
			withRest("keys", keys, defaultParam(), delimiterParam(), pillarEnv, saltEnv),
		define("pillar.items", "Return the pillar, or the named values from it.", pillarItems).
			withRest("keys", keys, defaultParam(), delimiterParam(), pillarEnv, saltEnv),
		define("pillar.ls", "List the pillar's top keys.", pillarList),
		define("pillar.keys", "List the keys of a map in the pillar.", pillarKeys, keyParam(), delimiterParam()),
		define("pillar.raw", "Return the pillar that the minion holds, or one top key's value.", pillarRaw,
			optional("key", function.Text, nil, "A top key.")),
		define("pillar.filter_by", "Pick an entry of a map by a value in the pillar.", pillarFilterBy,
			filterByParams(required("pillar", function.Text, "The path of the value to pick by."))...),
	}
	for i := range all {
		all[i].UsesPillar = true
	}
	return all
}

// pillarFor returns the scope's pillar, unless the call names an environment.
func (s *Scope) pillarFor(ctx context.Context, args function.Args) (*value.Map, error) {
	if !args.Has("pillarenv") && !args.Has("saltenv") {
		return s.Pillar, nil
	}
	if !s.hostHas("pillar.items") {
		return nil, errors.New("another environment's pillar can be read only on a minion; remove pillarenv and saltenv")
	}
	keywords := value.NewMap()
	for _, name := range []string{"pillarenv", "saltenv"} {
		if args.Has(name) {
			keywords.Set(name, args.Value(name))
		}
	}
	result, retcode, err := s.Host.Call(ctx, "pillar.items", nil, keywords)
	pillar, isMap := result.(*value.Map)
	if err == nil && (retcode != 0 || !isMap) {
		err = errors.New("that environment's pillar failed to render; run pillar.items with it to see why")
	}
	return pillar, err
}

func pillarGet(ctx context.Context, s *Scope, args function.Args) (value.Value, error) {
	pillar, err := s.pillarFor(ctx, args)
	if err != nil {
		return nil, err
	}
	item, found := value.Traverse(pillar, args.Text("key"), args.Text("delimiter"))
	switch {
	case !found && !args.Has("default") && s.flagOption("pillar_raise_on_missing"):
		return nil, fmt.Errorf("the pillar has no %.200q, and pillar_raise_on_missing is set; give a default", args.Text("key"))
	case !found && args.Bool("merge"):
		return newWalk(ctx).copy(args.Value("default"), 0)
	case !found:
		return args.Value("default"), nil
	case !args.Bool("merge"):
		return item, nil
	}
	switch fallback := args.Value("default").(type) {
	case *value.Map:
		if over, isMap := item.(*value.Map); isMap {
			mergeLists := args.Bool("merge_nested_lists") || !args.Has("merge_nested_lists") && s.flagOption("pillar_merge_lists")
			return newWalk(ctx).merge(fallback, over, "recurse", mergeLists)
		}
	case *value.List:
		if more, isList := item.(*value.List); isList {
			return newWalk(ctx).extended(fallback, more, 0)
		}
	}
	return item, nil
}

func pillarItem(ctx context.Context, s *Scope, args function.Args) (value.Value, error) {
	pillar, err := s.pillarFor(ctx, args)
	return lookupEach(pillar, args), err
}

func pillarItems(ctx context.Context, s *Scope, args function.Args) (value.Value, error) {
	pillar, err := s.pillarFor(ctx, args)
	if err != nil || len(args.Rest()) > 0 {
		return lookupEach(pillar, args), err
	}
	return newWalk(ctx).copy(pillar, 0)
}

func pillarList(_ context.Context, s *Scope, _ function.Args) (value.Value, error) {
	return keysOf(s.Pillar), nil
}

func pillarKeys(_ context.Context, s *Scope, args function.Args) (value.Value, error) {
	item, found := value.Traverse(s.Pillar, args.Text("key"), args.Text("delimiter"))
	if !found {
		return nil, fmt.Errorf("the pillar has no %.200q", args.Text("key"))
	}
	entries, isMap := item.(*value.Map)
	if !isMap {
		return nil, fmt.Errorf("%.200q is of type %s, so it has no keys", args.Text("key"), item.TypeName())
	}
	return keysOf(entries), nil
}

func pillarRaw(_ context.Context, s *Scope, args function.Args) (value.Value, error) {
	if args.Text("key") == "" {
		return shallowCopy(s.Pillar), nil
	}
	if item, found := s.Pillar.Get(args.Text("key")); found {
		return item, nil
	}
	return value.NewMap(), nil
}

func pillarFilterBy(ctx context.Context, s *Scope, args function.Args) (value.Value, error) {
	return filterBy(ctx, s.Pillar, args.Text("pillar"), args)
}

func (s *Scope) flagOption(name string) bool {
	setting, _ := s.Opts.Get(name)
	return value.Truthy(setting)
}
