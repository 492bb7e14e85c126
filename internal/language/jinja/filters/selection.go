package filters

import (
	"strings"

	"brine/internal/language/jinja/python"
	"brine/internal/value"
)

// converter gives what a filter uses in place of an item.
type converter func(item value.Value) value.Value

func selectionFilters() python.Table {
	return python.Table{
		"map":    python.Define("*", mapItems),
		"select": selector(true, false), "selectattr": selector(true, true),
		"reject": selector(false, false), "rejectattr": selector(false, true),
		"min": extreme("<"), "max": extreme(">"),
		"unique":   python.Define("case_sensitive? attribute?", unique),
		"sort":     python.Define("reverse? case_sensitive? attribute?", sortItems),
		"dictsort": python.Define("case_sensitive? by? reverse?", sortEntries),
		"groupby":  python.Define("attribute default? case_sensitive?", groupBy),
	}
}

// getter follows a path such as a.0.b from an item. fallback, unless it is none, stands for what is missing.
func getter(c *python.Call, path, fallback value.Value) converter {
	var keys []value.Value
	if text, ok := python.AsText(path); ok {
		c.Walk(len(text))
		for part := range strings.SplitSeq(text, ".") {
			c.GrowList(len(keys), 1)
			keys = append(keys, python.PathKey(part))
		}
	} else if !python.IsNone(path) {
		keys = append(keys, path)
	}
	return func(item value.Value) value.Value {
		for _, key := range keys {
			c.Step(1)
			found := c.Index(item, key)
			if found == nil {
				found = c.Missing(item, key, nil)
			}
			if item = found; isUndefined(item) && !python.IsNone(fallback) {
				item = fallback
			}
		}
		return item
	}
}

// sortKey is getter for comparing, which ignores case unless the call says otherwise.
func sortKey(c *python.Call, path, fallback value.Value) converter {
	get := getter(c, path, fallback)
	if c.Flag("case_sensitive", false) {
		return get
	}
	return func(item value.Value) value.Value {
		item = get(item)
		if text, ok := python.AsText(item); ok {
			return value.Text(c.Lower(text))
		}
		return item
	}
}

// applier applies the filter or test that args names first, with the rest of them.
func applier(c *python.Call, kind string, find func(string) python.Callable, args []value.Value) converter {
	name, ok := python.AsText(args[0])
	if !ok {
		c.Mistyped("the name of the "+kind, "text", args[0])
	}
	c.Scan(len(name))
	callable := find(name)
	return func(item value.Value) value.Value {
		if callable == nil {
			python.Fail("%s: there is no %s %s", c.Name, kind, python.Quote(name))
		}
		inner := c.Inner(name, item, args[1:]...)
		inner.Keywords = c.Keywords
		c.Step(len(args) + c.Keywords.Len())
		return callable.Call(inner)
	}
}

// convertEach generates what start's converter makes of each item, unless that is nil. A false subject has no items.
func convertEach(c *python.Call, start func() converter) value.Value {
	c.AllocateObject(len(c.Args))
	return c.Generate(func() python.Next {
		if !python.Truthy(c.Self) {
			return func() value.Value { return nil }
		}
		convert, next := start(), c.Iterate(c.Self)
		return func() value.Value {
			for item := range next.All {
				if converted := convert(item); converted != nil {
					return converted
				}
			}
			return nil
		}
	})
}

func mapItems(c *python.Call) value.Value {
	return convertEach(c, func() converter {
		if len(c.Args) > 0 {
			return applier(c, "filter", c.Library.Filter, c.Args)
		}
		path, fallback := c.Arg("attribute"), c.Arg("default")
		if path == nil || c.Keywords.Len() > 2 || (c.Keywords.Len() == 2 && fallback == nil) {
			python.Fail("map takes the name of a filter, or attribute= and perhaps default=")
		}
		return getter(c, path, fallback)
	})
}

func selector(wanted, byAttribute bool) *python.Builtin {
	return python.Define("*", func(c *python.Call) value.Value {
		return convertEach(c, func() converter {
			same := getter(c, nil, nil)
			args, get, test := c.Args, same, same
			if byAttribute {
				if len(args) == 0 {
					python.Fail("%s needs the name of an attribute", c.Name)
				}
				get, args = getter(c, args[0], nil), args[1:]
			}
			if len(args) > 0 {
				test = applier(c, "test", c.Library.Test, args)
			}
			return func(item value.Value) value.Value {
				if python.Truthy(test(get(item))) != wanted {
					return nil
				}
				return item
			}
		})
	})
}

func unique(c *python.Call) value.Value {
	return convertEach(c, func() converter {
		key, seen := sortKey(c, c.Arg("attribute"), nil), c.NewMap()
		return func(item value.Value) value.Value {
			before := seen.Len()
			if c.Put(seen, key(item), value.None{}); seen.Len() == before {
				return nil
			}
			return item
		}
	})
}

func extreme(operator string) *python.Builtin {
	return python.Define("case_sensitive? attribute?", func(c *python.Call) value.Value {
		var best, bestKey value.Value
		keyOf := sortKey(c, c.Arg("attribute"), nil)
		for item := range c.Iterate(c.Self).All {
			if key := keyOf(item); best == nil || c.Compare(operator, key, bestKey) {
				best, bestKey = item, key
			}
		}
		return orUndefined(c, best)
	})
}

func sortItems(c *python.Call) value.Value {
	paths := []value.Value{c.Arg("attribute")}
	if _, ok := python.AsText(paths[0]); ok {
		paths = c.Items(c.Method(paths[0], "split", value.Text(",")))
	}
	c.AllocateObject(4 * len(paths))
	getters := make([]converter, len(paths))
	for i, path := range paths {
		getters[i] = sortKey(c, path, nil)
	}
	// Wrap the key in a tuple: equal keys are then never compared for order, which would fail for maps and none.
	return c.Sorted(c.Self, func(item value.Value) value.Value {
		keys := make([]value.Value, len(getters))
		for i, get := range getters {
			keys[i] = get(item)
		}
		return c.NewTuple(keys...)
	}, c.Flag("reverse", false))
}

func sortEntries(c *python.Call) value.Value {
	entries, ok := c.Self.(*value.Map)
	if !ok {
		wrongSubject(c, "a map")
	}
	var position value.Int
	switch c.TextOr("by", "key") {
	case "key":
	case "value":
		position = 1
	default:
		python.Fail("dictsort: by must be key or value")
	}
	return c.Sorted(&python.View{Map: entries, Kind: python.Pairs}, sortKey(c, position, nil), c.Flag("reverse", false))
}

func groupBy(c *python.Call) value.Value {
	keyOf, labelOf := sortKey(c, c.Arg("attribute"), c.Arg("default")), getter(c, c.Arg("attribute"), c.Arg("default"))
	groups, fields := c.NewList(nil), []string{"grouper", "list"}
	var members *value.List
	for _, item := range c.Sorted(c.Self, keyOf, false).Items {
		if members == nil || !c.Equal(keyOf(item), keyOf(members.Items[0])) {
			members = c.NewList(nil)
			group := c.NewTuple(labelOf(item), members)
			group.Fields = fields
			c.Append(groups, group)
		}
		c.Append(members, item)
	}
	return groups
}
