package filters

import (
	"math/rand/v2"
	"slices"

	"brine/internal/language/jinja/python"
	"brine/internal/value"
)

func sequenceFilters() python.Table {
	return python.Table{
		"list":   python.Define("", func(c *python.Call) value.Value { return c.CopyList(c.Items(c.Self)) }),
		"length": python.Define("", func(c *python.Call) value.Value { return value.Int(length(c)) }),
		"first":  python.Define("", func(c *python.Call) value.Value { return orUndefined(c, c.Iterate(c.Self)()) }),
		"last": python.Define("", func(c *python.Call) value.Value {
			return itemAt(c, func(count int) int { return count - 1 })
		}),
		"random":  python.Define("", func(c *python.Call) value.Value { return itemAt(c, rand.IntN) }),
		"reverse": python.Define("", reverse),
		"join":    python.Define("d? attribute?", join),
		"sum":     python.Define("attribute? start?", sum),
		"items":   python.Define("", pairs),
		"batch":   python.Define("linecount fill_with?", batch),
		"slice":   python.Define("slices fill_with?", columns),
	}
}

func length(c *python.Call) int {
	size, ok := c.Size(c.Self)
	if is[*python.Generator](c) {
		python.Fail("%s: a generator has no length; add |list before it", c.Name)
	} else if !ok {
		wrongSubject(c, "text, a list or a map")
	}
	return size
}

// orUndefined stands in for the item that an empty sequence lacks.
func orUndefined(c *python.Call, item value.Value) value.Value {
	if item != nil {
		return item
	}
	name := c.Name
	return c.NewUndefined(func() string { return name + " has no item to give, since the sequence is empty" })
}

func itemAt(c *python.Call, choose func(count int) int) value.Value {
	if list, ok := c.Self.(*value.List); ok && len(list.Items) > 0 {
		return list.Items[choose(len(list.Items))]
	}
	if items := c.Items(c.Self); len(items) > 0 {
		return items[choose(len(items))]
	}
	return orUndefined(c, nil)
}

func reverse(c *python.Call) value.Value {
	if _, ok := python.AsText(c.Self); ok {
		return c.Slice(c.Self, nil, nil, value.Int(-1))
	}
	list := c.CopyList(c.Items(c.Self))
	if slices.Reverse(list.Items); is[*python.Generator](c) {
		return list
	}
	return c.Generate(func() python.Next { return c.Iterate(list) })
}

func join(c *python.Call) value.Value {
	items := c.Items(c.Self)
	if !python.IsNone(c.Arg("attribute")) {
		items = c.CopyList(items).Items
		get := getter(c, c.Arg("attribute"), nil)
		for i, item := range items {
			items[i] = get(item)
		}
	}
	glue := c.ArgOr("d", value.Text(""))
	safe := c.Escaping && (python.IsMarkup(glue) || slices.ContainsFunc(items, python.IsMarkup))
	joined, separator := c.Builder(), c.Show(glue, safe)
	for i, item := range items {
		if i > 0 {
			joined.Add(separator)
		}
		joined.Add(c.Show(item, safe))
	}
	return python.TextOrMarkup(joined.String(), safe)
}

func sum(c *python.Call) value.Value {
	total, get := c.ArgOr("start", value.Int(0)), getter(c, c.Arg("attribute"), nil)
	for item := range c.Iterate(c.Self).All {
		total = c.Operate("+", total, get(item))
	}
	return total
}

func pairs(c *python.Call) value.Value {
	return c.Generate(func() python.Next {
		entries, ok := c.Self.(*value.Map)
		if !ok && !isUndefined(c.Self) {
			wrongSubject(c, "a map")
		}
		return c.Iterate(&python.View{Map: entries, Kind: python.Pairs})
	})
}

func positive(c *python.Call, name string) int {
	count := c.Int(name, 0)
	if count <= 0 {
		python.Fail("%s: %s must be more than 0", c.Name, name)
	}
	return count
}

func batch(c *python.Call) value.Value {
	size, fill := positive(c, "linecount"), c.Arg("fill_with")
	return c.Generate(func() python.Next {
		next := c.Iterate(c.Self)
		return func() value.Value {
			row := c.NewList(nil)
			for len(row.Items) < size {
				item := next()
				if item == nil {
					if len(row.Items) == 0 {
						return nil
					}
					if item = fill; python.IsNone(fill) {
						break
					}
				}
				c.Append(row, item)
			}
			return row
		}
	})
}

func columns(c *python.Call) value.Value {
	count, fill := positive(c, "slices"), c.Arg("fill_with")
	return c.Generate(func() python.Next {
		items, made := c.CopyList(c.Items(c.Self)).Items, 0
		size, longer := len(items)/count, len(items)%count
		return func() value.Value {
			if made == count {
				return nil
			}
			start := made*size + min(made, longer)
			made++
			column := c.CopyList(items[start : made*size+min(made, longer)])
			if made > longer && !python.IsNone(fill) {
				c.Append(column, fill)
			}
			return column
		}
	})
}
