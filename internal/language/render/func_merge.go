package render

import (
	"context"
	"errors"
	"fmt"

	"brine/internal/function"
	"brine/internal/value"
)

func mergeFunctions() []Function {
	mergeLists := func(fallback bool) function.Param {
		return flag("merge_lists", fallback, "Join lists instead of replacing them.")
	}
	strategy := optional("strategy", function.Text, value.Text("smart"), "smart, recurse, overwrite, list or none.")
	renderer := optional("renderer", function.Text, value.Text("yaml"), "Accepted as in Salt; it has no effect.")
	inPlace := flag("in_place", true, "Change dest itself instead of a copy.")
	convertNone := flag("convert_none", true, "Take None as an empty map.")
	return []Function{
		define("slsutil.merge", "Lay one map over a copy of another.", slsutilMerge,
			required("obj_a", function.Map, "The base."), required("obj_b", function.Map, "What is laid over it."),
			strategy, renderer, mergeLists(false)),
		define("slsutil.merge_all", "Lay each map of a list over those before it.", slsutilMergeAll,
			required("lst", function.List, "The maps."), strategy, renderer, mergeLists(false)),
		define("slsutil.update", "Lay one map over another, in place.", slsutilUpdate,
			required("dest", function.Map, "The map to change."), required("upd", function.Map, "What is laid over it."),
			flag("recursive_update", true, "Merge the maps inside too."), mergeLists(false)),
		define("defaults.merge", "Lay one map over another, in place.", defaultsMerge,
			required("dest", function.Any, "The map to change."), required("src", function.Any, "What is laid over it."),
			mergeLists(false), inPlace, convertNone),
		define("defaults.update", "Lay each entry of a map over a copy of the same defaults, in place.", defaultsUpdate,
			required("dest", function.Any, "A map of maps."), required("defaults", function.Any, "The defaults of each."),
			mergeLists(true), inPlace, convertNone),
		define("defaults.deepcopy", "Return a copy that shares nothing with a value.", defaultsDeepCopy,
			required("source", function.Any, "The value.")),
	}
}

func slsutilMerge(ctx context.Context, _ *Scope, args function.Args) (value.Value, error) {
	return newWalk(ctx).merge(args.Map("obj_a"), args.Map("obj_b"), MergeStrategy(args.Text("strategy")), args.Bool("merge_lists"))
}

func slsutilMergeAll(ctx context.Context, _ *Scope, args function.Args) (value.Value, error) {
	w := newWalk(ctx)
	merged := value.NewMap()
	for i, item := range args.List("lst") {
		over, isMap := item.(*value.Map)
		if !isMap {
			return nil, fmt.Errorf("item %d of lst must be a map, not %s", i+1, item.TypeName())
		}
		var err error
		if merged, err = w.merge(merged, over, MergeStrategy(args.Text("strategy")), args.Bool("merge_lists")); err != nil {
			return nil, err
		}
	}
	return merged, nil
}

func slsutilUpdate(ctx context.Context, _ *Scope, args function.Args) (value.Value, error) {
	dest := args.Map("dest")
	if !args.Bool("recursive_update") {
		replaceEntries(dest, args.Map("upd"))
		return dest, nil
	}
	return dest, newWalk(ctx).update(dest, args.Map("upd"), args.Bool("merge_lists"), 0)
}

func defaultsMerge(ctx context.Context, _ *Scope, args function.Args) (value.Value, error) {
	dest, over, err := defaultsOperands(ctx, args, "src")
	if err != nil {
		return nil, err
	}
	return dest, newWalk(ctx).update(dest, over, args.Bool("merge_lists"), 0)
}

func defaultsUpdate(ctx context.Context, _ *Scope, args function.Args) (value.Value, error) {
	dest, defaults, err := defaultsOperands(ctx, args, "defaults")
	if err != nil {
		return nil, err
	}
	w := newWalk(ctx)
	for key, item := range dest.All() {
		own, err := mapOrNone(item, "each entry of dest", args)
		if err == nil {
			own, err = w.merge(defaults, own, "recurse", args.Bool("merge_lists"))
		}
		if err != nil {
			return nil, err
		}
		dest.Put(key, own)
	}
	return dest, nil
}

// defaultsOperands returns the map to change, and the other one.
func defaultsOperands(ctx context.Context, args function.Args, otherName string) (dest, other *value.Map, err error) {
	if args.Value("dest") == (value.None{}) && args.Bool("in_place") {
		return nil, nil, errors.New("dest is None, which cannot change in place; add in_place=False and use the result")
	}
	if dest, err = mapOrNone(args.Value("dest"), "dest", args); err == nil && !args.Bool("in_place") {
		dest, err = newWalk(ctx).copyMap(dest, 0)
	}
	if err == nil {
		other, err = mapOrNone(args.Value(otherName), otherName, args)
	}
	return dest, other, err
}

func mapOrNone(v value.Value, name string, args function.Args) (*value.Map, error) {
	if m, isMap := v.(*value.Map); isMap {
		return m, nil
	}
	if v == (value.None{}) && args.Bool("convert_none") {
		return value.NewMap(), nil
	}
	return nil, fmt.Errorf("%s must be a map, not %s", name, v.TypeName())
}

func defaultsDeepCopy(ctx context.Context, _ *Scope, args function.Args) (value.Value, error) {
	return newWalk(ctx).copy(args.Value("source"), 0)
}
