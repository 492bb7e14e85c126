package filters

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"brine/internal/language/jinja"
	"brine/internal/language/render/budget"
	"brine/internal/value"
)

func mapFilters() table {
	return tableOf(
		pure("traverse", traverse),
		define("compare_dicts", compareMaps),
		atKey("set_dict_key_value", func(_ context.Context, _, given value.Value) (value.Value, error) {
			return given, nil
		}),
		atKey("update_dict_key_value", updateEntry),
		atKey("append_dict_key_value", func(ctx context.Context, old, given value.Value) (value.Value, error) {
			return extendEntry(ctx, old, value.NewList(given))
		}),
		atKey("extend_dict_key_value", extendEntry),
	)
}

type traverseArgs struct {
	anyArgs
	Key       value.Value `arg:"key,required"`
	Default   value.Value `arg:"default"`
	Delimiter string      `arg:"delimiter" default:":"`
}

func traverse(args *traverseArgs) (value.Value, error) {
	steps, isList := args.Key.(*value.List)
	if !isList {
		steps = value.NewList(args.Key)
	}
	item := args.Value
	for _, step := range steps.Items {
		var found bool
		switch {
		case !value.IsScalar(step):
			return nil, fmt.Errorf("a key cannot be of type %s", step.TypeName())
		case isList:
			item, found = value.Child(item, value.Str(step))
		default:
			item, found = value.Traverse(item, value.Str(step), args.Delimiter)
		}
		if !found {
			return args.Default, nil
		}
	}
	return item, nil
}

// looseMap takes anything empty, such as the "" of a failed pillar.get, for an empty map.
func looseMap(name string, given value.Value) (*value.Map, error) {
	if m, isMap := given.(*value.Map); isMap {
		return m, nil
	}
	if value.Truthy(given) {
		return nil, fmt.Errorf("%s must be a map, not %s", name, given.TypeName())
	}
	return value.NewMap(), nil
}

func compareMaps(ctx context.Context, args *compareArgs) (value.Value, error) {
	before, err := looseMap("value", args.Value)
	if err != nil {
		return nil, err
	}
	after, err := looseMap("new", args.New)
	if err != nil {
		return nil, err
	}
	changes := value.NewMap()
	for _, entry := range slices.Concat(before.Entries(), after.Entries()) {
		key := entry.Key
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

type atKeyArgs struct {
	Map       *value.Map  `arg:"in_dict,required"`
	Keys      string      `arg:"keys,required"`
	Value     value.Value `arg:"value,required"`
	Delimiter string      `arg:"delimiter" default:":"`
	Ordered   bool        `arg:"ordered_dict"`
}

// atKey declares a filter that changes a map in place at a path, and creates missing maps on the way.
// change gets None as the old value if there is none.
func atKey(name string, change func(ctx context.Context, old, given value.Value) (value.Value, error)) declared {
	return hosted(name, func(ctx context.Context, host *Host, args *atKeyArgs) (value.Value, error) {
		steps := strings.SplitN(args.Keys, args.Delimiter, value.MaxDepth+1)
		if len(steps) > value.MaxDepth || args.Delimiter == "" {
			return nil, fmt.Errorf("keys has at most %d steps, and delimiter cannot be empty", value.MaxDepth)
		}
		whole := args.Map
		parent, last := whole, steps[len(steps)-1]
		for _, step := range steps[:len(steps)-1] {
			child, isMap := entryOrNone(parent, step).(*value.Map)
			if !isMap {
				if child = value.NewMap(); args.Ordered {
					host.Ordered[child] = true
				}
				parent.Set(step, child)
			}
			parent = child
		}
		item, err := change(ctx, entryOrNone(parent, last), args.Value)
		if err != nil {
			return nil, err
		}
		parent.Set(last, item)
		return whole, nil
	})
}

func entryOrNone(entries *value.Map, key string) value.Value {
	if item, found := entries.Get(key); found {
		return item
	}
	return value.None{}
}

func updateEntry(ctx context.Context, old, given value.Value) (value.Value, error) {
	if old == (value.None{}) {
		old = value.NewMap()
	}
	dest, wasMap := old.(*value.Map)
	over, isMap := given.(*value.Map)
	if !wasMap || !isMap {
		return nil, fmt.Errorf("both must be maps, but the key holds %s and the value is %s",
			old.TypeName(), given.TypeName())
	}
	for key, item := range over.All() {
		dest.Put(key, item)
	}
	return dest, budget.NewWalk(ctx).Enter(0, over.Len())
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
		return nil, budget.ErrTooManyItems
	}
	list.Items = append(list.Items, items...)
	return list, err
}
