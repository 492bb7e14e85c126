package render

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"brine/internal/function"
	"brine/internal/language/jinja"
	"brine/internal/value"
)

func listFilters() filterTable {
	table := tableOf(
		onValue("unique", onItems(func(ctx context.Context, items []value.Value, _ function.Args) (value.Value, error) {
			return unique(ctx, items)
		})),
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
		onValue("compare_lists", onItems(compareLists), required("new", function.Any, "")),
		onValue("exactly_one_true", onItems(func(ctx context.Context, items []value.Value, _ function.Args) (value.Value, error) {
			return exactlyTrue(ctx, items, 1)
		})),
		onValue("exactly_n_true", onItems(func(ctx context.Context, items []value.Value, args function.Args) (value.Value, error) {
			return exactlyTrue(ctx, items, args.Int("amount"))
		}), optional("amount", function.Int, value.Int(1), "")),
		onValue("flatten", onItems(flatten), optional("levels", function.Int, nil, ""), flag("preserve_nulls", false, "")),
		onText("substring_in_list", substringInList, required("list_to_search", function.Any, "")),
		zipper("zip", false), zipper("zip_longest", true),
	)
	table["is_list"] = raw(isList)
	table["is_iter"] = expression("value is iterable and value is not string")
	table["sequence"] = expression("value if value is iterable and value is not string else [value]")
	table["sorted_ignorecase"] = expression("value|sort(*args, **keywords)")
	table["avg"] = expression("(value|sum(*args, **keywords)) / (value|length) if value is iterable and value is not string else value|float")
	// Salt's are Python's, which tell upper case from lower.
	table["min"] = expression("value|min(*args, **keywords) if args or keywords else value|min(case_sensitive=true)")
	table["max"] = expression("value|max(*args, **keywords) if args or keywords else value|max(case_sensitive=true)")
	return table
}

func isList(subject value.Value) value.Value {
	_, is := subject.(*value.List)
	return value.Bool(is)
}

func onItems(run func(ctx context.Context, items []value.Value, args function.Args) (value.Value, error)) runFunc {
	return func(ctx context.Context, _ *Scope, args function.Args) (value.Value, error) {
		items, err := jinja.Items(ctx, args.Value("value"))
		if err != nil {
			return nil, err
		}
		return run(ctx, items, args)
	}
}

func combine(name string, run func(ctx context.Context, a, b []value.Value) (value.Value, error)) filterFunction {
	return onValue(name, onItems(func(ctx context.Context, a []value.Value, args function.Args) (value.Value, error) {
		b, err := jinja.Items(ctx, args.Value("lst2"))
		if err != nil {
			return nil, err
		}
		return run(ctx, a, b)
	}), required("lst2", function.Any, ""))
}

func unique(ctx context.Context, items []value.Value) (value.Value, error) {
	seen := newSet(ctx)
	kept := slices.DeleteFunc(slices.Clone(items), func(item value.Value) bool { return !seen.add(item) })
	return value.NewList(kept...), seen.err
}

// among returns the items that others has, or else those that it lacks.
func among(ctx context.Context, items, others []value.Value, present bool) ([]value.Value, error) {
	known := newSet(ctx, others...)
	kept := slices.DeleteFunc(slices.Clone(items), func(item value.Value) bool { return known.has(item) != present })
	return kept, known.err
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

func compareLists(ctx context.Context, before []value.Value, args function.Args) (value.Value, error) {
	after, err := jinja.Items(ctx, args.Value("new"))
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

func exactlyTrue(ctx context.Context, items []value.Value, wanted int64) (value.Value, error) {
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

func flatten(ctx context.Context, items []value.Value, args function.Args) (value.Value, error) {
	w := NewWalk(ctx)
	flat, keepNulls, levels := value.NewList(), args.Bool("preserve_nulls"), int64(value.MaxDepth)
	if args.Has("levels") {
		levels = args.Int("levels")
	}
	var add func(items []value.Value, depth int) error
	add = func(items []value.Value, depth int) error {
		err := w.enter(depth, len(items))
		for i := 0; i < len(items) && err == nil; i++ {
			switch item := items[i]; {
			case !keepNulls && (item == value.None{} || item == value.Text("None") || item == value.Text("null")):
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

func substringInList(ctx context.Context, _ *Scope, args function.Args) (value.Value, error) {
	items, err := jinja.Items(ctx, args.Value("list_to_search"))
	return value.Bool(slices.ContainsFunc(items, func(item value.Value) bool {
		text, isText := item.(value.Text)
		return isText && strings.Contains(string(text), args.Text("value"))
	})), err
}

// zipper stops at the end of the shortest list, or else fills up to the longest.
func zipper(name string, longest bool) filterFunction {
	zip := onValue(name, func(ctx context.Context, _ *Scope, args function.Args) (value.Value, error) {
		var columns [][]value.Value
		for _, given := range append([]value.Value{args.Value("value")}, args.Rest()...) {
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
		if err := NewWalk(ctx).enter(0, length*len(columns)); err != nil {
			return nil, err
		}
		rows := make([]value.Value, length)
		for i := range rows {
			row := make([]value.Value, len(columns))
			for at, column := range columns {
				if row[at] = args.Value("fillvalue"); i < len(column) {
					row[at] = column[i]
				}
			}
			rows[i] = jinja.NewTuple(row...)
		}
		return value.NewList(rows...), nil
	}).withRest("others", "", optional("fillvalue", function.Any, nil, ""))
	zip.Rest.Type = function.Any
	return zip
}
