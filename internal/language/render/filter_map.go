package render

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"brine/internal/function"
	"brine/internal/language/jinja"
	"brine/internal/value"
)

func mapFilters() filterTable {
	return tableOf(
		onValue("traverse", pure(traverse), required("key", function.Any, ""), optional("default", function.Any, nil, ""), delimiterParam()),
		onValue("compare_dicts", compareMaps, required("new", function.Any, "")),
		atKey("set_dict_key_value", func(_ context.Context, _, given value.Value) (value.Value, error) { return given, nil }),
		atKey("update_dict_key_value", updateEntry),
		atKey("append_dict_key_value", func(ctx context.Context, old, given value.Value) (value.Value, error) {
			return extendEntry(ctx, old, value.NewList(given))
		}),
		atKey("extend_dict_key_value", extendEntry),
	)
}

func traverse(args function.Args) (value.Value, error) {
	steps, isList := args.Value("key").(*value.List)
	if !isList {
		steps = value.NewList(args.Value("key"))
	}
	item := args.Value("value")
	for _, step := range steps.Items {
		var found bool
		switch {
		case !value.IsScalar(step):
			return nil, fmt.Errorf("a key cannot be of type %s", step.TypeName())
		case isList:
			item, found = value.Child(item, value.Str(step))
		default:
			item, found = value.Traverse(item, value.Str(step), args.Text("delimiter"))
		}
		if !found {
			return args.Value("default"), nil
		}
	}
	return item, nil
}

func compareMaps(ctx context.Context, _ *Scope, args function.Args) (value.Value, error) {
	before, err := looseMap(args, "value")
	if err != nil {
		return nil, err
	}
	after, err := looseMap(args, "new")
	if err != nil {
		return nil, err
	}
	changes := value.NewMap()
	for _, key := range slices.Concat(keysOf(before).Items, keysOf(after).Items) {
		was, existed := before.Lookup(key)
		is, exists := after.Lookup(key)
		switch {
		case !existed:
			changes.Put(key, value.NewMap().Set("old", value.Text("")).Set("new", is))
		case !exists:
			changes.Put(key, value.NewMap().Set("new", value.Text("")).Set("old", was))
		default:
			same, err := jinja.Equal(ctx, was, is)
			if err != nil {
				return nil, err
			}
			if !same {
				changes.Put(key, value.NewMap().Set("old", was).Set("new", is))
			}
		}
	}
	return changes, nil
}

// atKey makes a filter that changes a map in place at a path, and makes the maps on the way.
// change gets None if nothing is there.
func atKey(name string, change func(ctx context.Context, old, given value.Value) (value.Value, error)) filterFunction {
	return define(name, "", func(ctx context.Context, s *Scope, args function.Args) (value.Value, error) {
		steps := strings.SplitN(args.Text("keys"), args.Text("delimiter"), value.MaxDepth+1)
		if len(steps) > value.MaxDepth || args.Text("delimiter") == "" {
			return nil, fmt.Errorf("keys has at most %d steps, and delimiter cannot be empty", value.MaxDepth)
		}
		whole := args.Map("in_dict")
		parent, last := whole, steps[len(steps)-1]
		for _, step := range steps[:len(steps)-1] {
			child, isMap := entryOrNone(parent, value.Text(step)).(*value.Map)
			if !isMap {
				if child = value.NewMap(); args.Bool("ordered_dict") {
					s.markOrdered(child)
				}
				parent.Set(step, child)
			}
			parent = child
		}
		item, err := change(ctx, entryOrNone(parent, value.Text(last)), args.Value("value"))
		if err != nil {
			return nil, err
		}
		parent.Set(last, item)
		return whole, nil
	}, required("in_dict", function.Map, ""), required("keys", function.Text, ""), required("value", function.Any, ""),
		delimiterParam(), flag("ordered_dict", false, ""))
}

func updateEntry(ctx context.Context, old, given value.Value) (value.Value, error) {
	if old == (value.None{}) {
		old = value.NewMap()
	}
	dest, wasMap := old.(*value.Map)
	over, isMap := given.(*value.Map)
	if !wasMap || !isMap {
		return nil, fmt.Errorf("both must be maps, but the key holds %s and the value is %s", old.TypeName(), given.TypeName())
	}
	replaceEntries(dest, over)
	return dest, NewWalk(ctx).enter(0, over.Len())
}

func extendEntry(ctx context.Context, old, given value.Value) (value.Value, error) {
	if old == (value.None{}) {
		old = value.NewList()
	}
	list, isList := old.(*value.List)
	if !isList {
		return nil, fmt.Errorf("the key must hold a list, not %s", old.TypeName())
	}
	items, err := jinja.Items(ctx, given)
	if len(list.Items)+len(items) > value.MaxItems {
		return nil, errTooManyItems
	}
	list.Items = append(list.Items, items...)
	return list, err
}
