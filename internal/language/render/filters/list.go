package filters

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"brine/internal/function"
	"brine/internal/language/jinja"
	"brine/internal/language/render/budget"
	"brine/internal/value"
)

func listFilters() table {
	filters := tableOf(
		define("unique", func(ctx context.Context, args *anyArgs) (value.Value, error) {
			items, err := jinja.Items(ctx, args.Value)
			if err != nil {
				return nil, err
			}
			return unique(ctx, items)
		}),
		combine("union", func(ctx context.Context, a, b []value.Value) (value.Value, error) {
			return unique(ctx, slices.Concat(a, b))
		}),
		combine("intersect", func(ctx context.Context, a, b []value.Value) (value.Value, error) {
			return uniqueAmong(ctx, a, b, true)
		}),
		combine("difference", func(ctx context.Context, a, b []value.Value) (value.Value, error) {
			return uniqueAmong(ctx, a, b, false)
		}),
		combine("symmetric_difference", symmetricDifference),
		define("compare_lists", compareLists),
		define("exactly_one_true", func(ctx context.Context, args *anyArgs) (value.Value, error) {
			return exactlyTrue(ctx, &exactlyArgs{*args, 1})
		}),
		define("exactly_n_true", exactlyTrue),
		define("flatten", flatten),
		define("substring_in_list", substringInList),
		zipper("zip", false), zipper("zip_longest", true),
	)
	const isSequence = "value is iterable and value is not string"
	filters["is_list"] = raw(isList)
	filters["is_iter"] = expression(isSequence)
	filters["sequence"] = expression("value if " + isSequence + " else [value]")
	filters["sorted_ignorecase"] = expression("value|sort(*args, **keywords)")
	filters["avg"] = expression("(value|sum(*args, **keywords)) / (value|length) if " + isSequence +
		" else value|float")
	// Salt uses Python's min and max, which unlike Jinja's are case-sensitive.
	filters["min"] = expression("value|min(*args, **keywords) if args or keywords else value|min(case_sensitive=true)")
	filters["max"] = expression("value|max(*args, **keywords) if args or keywords else value|max(case_sensitive=true)")
	return filters
}

func isList(subject value.Value) value.Value {
	_, is := subject.(*value.List)
	return value.Bool(is)
}

// itemsOfBoth returns what a template's loop would get from each of two values.
func itemsOfBoth(ctx context.Context, first, second value.Value) (a, b []value.Value, err error) {
	if a, err = jinja.Items(ctx, first); err == nil {
		b, err = jinja.Items(ctx, second)
	}
	return a, b, err
}

type combineArgs struct {
	anyArgs
	Other value.Value `arg:"lst2,required"`
}

func combine(name string, run func(ctx context.Context, a, b []value.Value) (value.Value, error)) declared {
	return define(name, func(ctx context.Context, args *combineArgs) (value.Value, error) {
		a, b, err := itemsOfBoth(ctx, args.Value, args.Other)
		if err != nil {
			return nil, err
		}
		return run(ctx, a, b)
	})
}

func unique(ctx context.Context, items []value.Value) (value.Value, error) {
	seen := budget.NewSet(ctx)
	kept := slices.DeleteFunc(slices.Clone(items), func(item value.Value) bool { return !seen.Add(item) })
	return value.NewList(kept...), seen.Err()
}

// among returns the items that are in others or, if present is false, those that are not.
func among(ctx context.Context, items, others []value.Value, present bool) ([]value.Value, error) {
	known := budget.NewSet(ctx, others...)
	kept := slices.DeleteFunc(slices.Clone(items), func(item value.Value) bool { return known.Has(item) != present })
	return kept, known.Err()
}

func uniqueAmong(ctx context.Context, items, others []value.Value, present bool) (value.Value, error) {
	kept, err := among(ctx, items, others, present)
	if err != nil {
		return nil, err
	}
	return unique(ctx, kept)
}

func differences(ctx context.Context, a, b []value.Value) (onlyA, onlyB []value.Value, err error) {
	if onlyA, err = among(ctx, a, b, false); err == nil {
		onlyB, err = among(ctx, b, a, false)
	}
	return onlyA, onlyB, err
}

func symmetricDifference(ctx context.Context, a, b []value.Value) (value.Value, error) {
	onlyA, onlyB, err := differences(ctx, a, b)
	if err != nil {
		return nil, err
	}
	return unique(ctx, slices.Concat(onlyA, onlyB))
}

type compareArgs struct {
	anyArgs
	New value.Value `arg:"new,required"`
}

func compareLists(ctx context.Context, args *compareArgs) (value.Value, error) {
	before, after, err := itemsOfBoth(ctx, args.Value, args.New)
	if err != nil {
		return nil, err
	}
	removed, added, err := differences(ctx, before, after)
	changes := value.NewMap()
	if len(added) > 0 {
		changes.Set("new", value.NewList(added...))
	}
	if len(removed) > 0 {
		changes.Set("old", value.NewList(removed...))
	}
	return changes, err
}

type exactlyArgs struct {
	anyArgs
	Amount int64 `arg:"amount" default:"1"`
}

func exactlyTrue(ctx context.Context, args *exactlyArgs) (value.Value, error) {
	items, err := jinja.Items(ctx, args.Value)
	if err != nil {
		return nil, err
	}
	wanted := args.Amount
	for _, item := range items {
		isTrue, err := jinja.Truthy(ctx, item)
		if err != nil {
			return nil, err
		}
		if isTrue {
			wanted--
		}
	}
	return value.Bool(wanted == 0), nil
}

type flattenArgs struct {
	anyArgs
	Levels    function.Optional[int64] `arg:"levels"`
	KeepNulls bool                     `arg:"preserve_nulls"`
}

func flatten(ctx context.Context, args *flattenArgs) (value.Value, error) {
	items, err := jinja.Items(ctx, args.Value)
	if err != nil {
		return nil, err
	}
	w, flat, levels := budget.NewWalk(ctx), value.NewList(), args.Levels.Or(value.MaxDepth)
	var add func(items []value.Value, depth int) error
	add = func(items []value.Value, depth int) error {
		err := w.Enter(depth, len(items))
		for i := 0; i < len(items) && err == nil; i++ {
			switch item := items[i]; {
			case !args.KeepNulls && (item == value.None{} || item == value.Text("None") || item == value.Text("null")):
			case value.IsScalar(item) || int64(depth) >= levels:
				flat.Items = append(flat.Items, item)
			default:
				var inner []value.Value
				if inner, err = jinja.Items(ctx, item); err == nil {
					err = add(inner, depth+1)
				}
			}
		}
		return err
	}
	return flat, add(items, 0)
}

type substringArgs struct {
	textArgs
	List value.Value `arg:"list_to_search,required"`
}

func substringInList(ctx context.Context, args *substringArgs) (value.Value, error) {
	items, err := jinja.Items(ctx, args.List)
	return value.Bool(slices.ContainsFunc(items, func(item value.Value) bool {
		text, isText := item.(value.Text)
		return isText && strings.Contains(string(text), args.Text)
	})), err
}

type zipArgs struct {
	anyArgs
	Others []value.Value `arg:"others,rest"`
	Fill   value.Value   `arg:"fillvalue,option"`
}

// zipper declares a zip that stops at the end of the shortest list, or one that pads to the longest.
func zipper(name string, longest bool) declared {
	return define(name, func(ctx context.Context, args *zipArgs) (value.Value, error) {
		var columns [][]value.Value
		for _, given := range append([]value.Value{args.Value}, args.Others...) {
			items, err := jinja.Items(ctx, given)
			if err != nil {
				return nil, err
			}
			columns = append(columns, items)
		}
		byLength := func(a, b []value.Value) int { return cmp.Compare(len(a), len(b)) }
		length := len(slices.MinFunc(columns, byLength))
		if longest {
			length = len(slices.MaxFunc(columns, byLength))
		}
		if err := budget.NewWalk(ctx).Enter(0, length*len(columns)); err != nil {
			return nil, err
		}
		rows := make([]value.Value, length)
		for i := range rows {
			row := make([]value.Value, len(columns))
			for at, column := range columns {
				if row[at] = args.Fill; i < len(column) {
					row[at] = column[i]
				}
			}
			rows[i] = jinja.NewTuple(row...)
		}
		return value.NewList(rows...), nil
	})
}
