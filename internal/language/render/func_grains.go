package render

import (
	"context"
	"fmt"
	"strings"

	"brine/internal/function"
	"brine/internal/glob"
	"brine/internal/language/jinja"
	"brine/internal/value"
)

func grainFunctions() []Function {
	return []Function{
		define("grains.get", "Return one grain.", grainsGet, keyParam(), defaultParam(), delimiterParam(),
			flag("ordered", true, "Accepted as in Salt; maps always keep their order.")),
		define("grains.item", "Return the named grains, as a map.", grainsItem).
			withRest("keys", "Grains, or paths into them.", defaultParam(), delimiterParam()),
		define("grains.items", "Return all grains.", grainsItems),
		define("grains.has_value", "Say whether a grain exists.", grainsHasValue, keyParam()),
		define("grains.equals", "Say whether a grain prints as a value does.", grainsEquals,
			keyParam(), required("value", function.Any, "What to compare it with.")),
		define("grains.filter_by", "Pick an entry of a map by a grain.", grainsFilterBy,
			filterByParams(optional("grain", function.Text, value.Text("os_family"), "The grain to pick by."))...),
	}
}

func grainsGet(_ context.Context, s *Scope, args function.Args) (value.Value, error) {
	return lookup(s.Grains, args.Text("key"), args), nil
}

func grainsItem(_ context.Context, s *Scope, args function.Args) (value.Value, error) {
	return lookupEach(s.Grains, args), nil
}

func grainsItems(_ context.Context, s *Scope, _ function.Args) (value.Value, error) {
	return shallowCopy(s.Grains), nil
}

func grainsHasValue(_ context.Context, s *Scope, args function.Args) (value.Value, error) {
	_, found := value.Traverse(s.Grains, args.Text("key"), "")
	return value.Bool(found), nil
}

func grainsEquals(ctx context.Context, s *Scope, args function.Args) (value.Value, error) {
	grain, found := value.Traverse(s.Grains, args.Text("key"), "")
	if !found {
		grain = value.Text("")
	}
	have, err := jinja.Str(ctx, grain)
	if err != nil {
		return nil, err
	}
	want, err := jinja.Str(ctx, args.Value("value"))
	return value.Bool(have == want), err
}

func grainsFilterBy(ctx context.Context, s *Scope, args function.Args) (value.Value, error) {
	return filterBy(ctx, s.Grains, args.Text("grain"), args)
}

func filterByParams(selector function.Param) []function.Param {
	return []function.Param{
		required("lookup_dict", function.Map, "The entries, under keys that may be globs."),
		selector,
		optional("merge", function.Any, nil, "A map to lay over the entry."),
		optional("default", function.Any, value.Text("default"), "The key of the entry to use when none matches."),
		optional("base", function.Any, nil, "The key of an entry to lay the picked one over."),
	}
}

// filterBy returns the very entry of lookup_dict unless there is a base, and
// merge changes it in place. Formulas lean on both.
func filterBy(ctx context.Context, data *value.Map, path string, args function.Args) (value.Value, error) {
	entries := args.Map("lookup_dict")
	picked, err := pickEntry(ctx, entries, data, path)
	if err != nil {
		return nil, err
	}
	if picked == (value.None{}) {
		if err := jinja.Defined(args.Value("default")); err != nil {
			return nil, err
		}
		picked = entryOrNone(entries, args.Value("default"))
	}
	if value.Truthy(args.Value("base")) {
		if picked, err = overBase(ctx, entryOrNone(entries, args.Value("base")), picked); err != nil {
			return nil, err
		}
	}
	return withMerge(ctx, picked, args, false)
}

func pickEntry(ctx context.Context, entries, data *value.Map, path string) (value.Value, error) {
	var candidates []value.Value
	if selector, found := value.Traverse(data, path, ""); found {
		candidates = []value.Value{selector}
		if list, isList := selector.(*value.List); isList {
			candidates = list.Items
		}
	}
	for _, candidate := range candidates {
		text, err := jinja.Str(ctx, candidate)
		if err != nil {
			return nil, err
		}
		for key, item := range entries.All() {
			pattern := value.Str(key)
			// Only a star makes a glob read the text more than once.
			if err := jinja.Charge(ctx, 1+strings.Count(pattern, "*")*len(pattern)*(len(text)/16), 0); err != nil {
				return nil, err
			}
			if !glob.Match(pattern, text) {
				continue
			}
			if item != (value.None{}) {
				return item, nil
			}
			break
		}
	}
	return value.None{}, nil
}

func entryOrNone(entries *value.Map, key value.Value) value.Value {
	if value.IsScalar(key) {
		if item, found := entries.Lookup(key); found {
			return item
		}
	}
	return value.None{}
}

func overBase(ctx context.Context, base, picked value.Value) (value.Value, error) {
	if picked == (value.None{}) {
		return base, nil
	}
	baseMap, isMap := base.(*value.Map)
	if !isMap {
		return picked, nil
	}
	over, isMap := picked.(*value.Map)
	if !isMap {
		return nil, fmt.Errorf("the base is a map, so the entry that was picked must be one too, not %s", picked.TypeName())
	}
	return newWalk(ctx).merge(baseMap, over, "recurse", false)
}

// withMerge lays a copy of the parameter merge over picked, in place.
func withMerge(ctx context.Context, picked value.Value, args function.Args, mergeLists bool) (value.Value, error) {
	over, err := looseMap(args, "merge")
	switch {
	case err != nil || over.Len() == 0:
		return picked, err
	case picked == value.None{}:
		return over, nil
	}
	dest, isMap := picked.(*value.Map)
	if !isMap {
		return nil, fmt.Errorf("merge needs the entry that was picked to be a map, not %s", picked.TypeName())
	}
	if over, err = newWalk(ctx).copyMap(over, 0); err != nil {
		return nil, err
	}
	return dest, newWalk(ctx).update(dest, over, mergeLists, 0)
}
