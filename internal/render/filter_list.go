package render

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"brine/internal/function"
	"brine/internal/jinja"
	"brine/internal/value"
)

func listFilters() filterTable {
	table := tableOf(
		onValue("unique", onItems(func(items []value.Value, _ function.Args) (value.Value, error) { return unique(items) })),
		combine("union", func(a, b []value.Value) (value.Value, error) { return unique(slices.Concat(a, b)) }),
		combine("intersect", func(a, b []value.Value) (value.Value, error) { return uniqueAmong(a, b, true) }),
		combine("difference", func(a, b []value.Value) (value.Value, error) { return uniqueAmong(a, b, false) }),
		combine("symmetric_difference", symmetricDifference),
		onValue("compare_lists", onItems(compareLists), required("new", function.Any, "")),
		onValue("exactly_one_true", onItems(func(items []value.Value, _ function.Args) (value.Value, error) {
			return value.Bool(countTrue(items) == 1), nil
		})),
		onValue("exactly_n_true", onItems(func(items []value.Value, args function.Args) (value.Value, error) {
			return value.Bool(countTrue(items) == args.Int("amount")), nil
		}), optional("amount", function.Int, value.Int(1), "")),
		onValue("flatten", onItems(flatten), optional("levels", function.Int, nil, ""), flag("preserve_nulls", false, "")),
		onText("substring_in_list", pure(substringInList), required("list_to_search", function.Any, "")),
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

func onItems(run func(items []value.Value, args function.Args) (value.Value, error)) runFunc {
	return pure(func(args function.Args) (value.Value, error) {
		items, err := itemsOf(args.Value("value"))
		if err != nil {
			return nil, err
		}
		return run(items, args)
	})
}

func combine(name string, run func(a, b []value.Value) (value.Value, error)) Function {
	return onValue(name, onItems(func(a []value.Value, args function.Args) (value.Value, error) {
		b, err := itemsOf(args.Value("lst2"))
		if err != nil {
			return nil, err
		}
		return run(a, b)
	}), required("lst2", function.Any, ""))
}

func unique(items []value.Value) (value.Value, error) {
	seen := newSet()
	kept := slices.DeleteFunc(slices.Clone(items), func(item value.Value) bool { return !seen.add(item) })
	return value.NewList(kept...), seen.err
}

// among returns the items that others has, or else those that it lacks.
func among(items, others []value.Value, present bool) ([]value.Value, error) {
	known := newSet(others...)
	kept := slices.DeleteFunc(slices.Clone(items), func(item value.Value) bool { return known.has(item) != present })
	return kept, known.err
}

func uniqueAmong(items, others []value.Value, present bool) (value.Value, error) {
	kept, err := among(items, others, present)
	if err != nil {
		return nil, err
	}
	return unique(kept)
}

func differences(a, b []value.Value) (onlyA, onlyB []value.Value, err error) {
	if onlyA, err = among(a, b, false); err == nil {
		onlyB, err = among(b, a, false)
	}
	return onlyA, onlyB, err
}

func symmetricDifference(a, b []value.Value) (value.Value, error) {
	onlyA, onlyB, err := differences(a, b)
	if err != nil {
		return nil, err
	}
	return unique(slices.Concat(onlyA, onlyB))
}

func compareLists(before []value.Value, args function.Args) (value.Value, error) {
	after, err := itemsOf(args.Value("new"))
	if err != nil {
		return nil, err
	}
	removed, added, err := differences(before, after)
	changes := value.NewMap()
	if len(added) > 0 {
		changes.Set("new", value.NewList(added...))
	}
	if len(removed) > 0 {
		changes.Set("old", value.NewList(removed...))
	}
	return changes, err
}

func countTrue(items []value.Value) int64 {
	var count int64
	for _, item := range items {
		if plain, err := jinja.Plain(item); err == nil && value.Truthy(plain) {
			count++
		}
	}
	return count
}

func flatten(items []value.Value, args function.Args) (value.Value, error) {
	var w walk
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
				if inner, err = itemsOf(item); err == nil {
					err = add(inner, depth+1)
				}
			}
		}
		return err
	}
	return flat, add(items, 0)
}

func substringInList(args function.Args) (value.Value, error) {
	items, err := itemsOf(args.Value("list_to_search"))
	return value.Bool(slices.ContainsFunc(items, func(item value.Value) bool {
		text, isText := item.(value.Text)
		return isText && strings.Contains(string(text), args.Text("value"))
	})), err
}

// zipper stops at the end of the shortest list, or else fills up to the longest.
func zipper(name string, longest bool) Function {
	zip := onValue(name, func(ctx context.Context, s *Scope, args function.Args) (value.Value, error) {
		var columns [][]value.Value
		for _, given := range append([]value.Value{args.Value("value")}, args.Rest()...) {
			items, err := itemsOf(given)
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
		if length*len(columns) > value.MaxItems {
			return nil, errTooManyItems
		}
		rows := make([]value.Value, length)
		for i := range rows {
			row := make([]value.Value, len(columns))
			for at, column := range columns {
				if row[at] = args.Value("fillvalue"); i < len(column) {
					row[at] = column[i]
				}
			}
			var err error
			if rows[i], err = s.tuple(ctx, row); err != nil {
				return nil, err
			}
		}
		return value.NewList(rows...), nil
	}).withRest("others", "", optional("fillvalue", function.Any, nil, ""))
	zip.Rest.Type = function.Any
	return zip
}
