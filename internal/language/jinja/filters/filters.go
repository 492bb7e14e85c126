// Package filters has Jinja's built-in filters and tests; Salt's are in render/filters. Each is a python.Builtin
// whose call has the subject as its Self. To add one, list it in the table of its group.
package filters

import (
	"maps"
	"sync"

	"brine/internal/language/jinja/python"
	"brine/internal/value"
)

// The tables are built on first use, to keep them out of every program's start.
var (
	// Filters returns the built-in filters.
	Filters = sync.OnceValue(func() python.Table {
		table := python.Table{
			"default": python.Define("default_value? boolean?", fallBack),
			"attr":    python.Define("name", attribute),
			"pprint":  python.Define("", prettyPrint),
			"tojson":  python.Define("indent?", toJSON),
		}
		for _, group := range []python.Table{
			textFilters(), numberFilters(), sequenceFilters(), selectionFilters(), webFilters(),
		} {
			maps.Copy(table, group)
		}
		table["d"], table["e"], table["count"] = table["default"], table["escape"], table["length"]
		return table
	})
	// Tests returns the built-in tests.
	Tests = sync.OnceValue(tests)
)

func isUndefined(v value.Value) bool {
	_, undefined := v.(*python.Undefined)
	return undefined
}

func fallBack(c *python.Call) value.Value {
	if isUndefined(c.Self) || (c.Flag("boolean", false) && !python.Truthy(c.Self)) {
		return c.ArgOr("default_value", value.Text(""))
	}
	return c.Self
}

func attribute(c *python.Call) value.Value {
	name := value.Text(c.Text("name"))
	if found := c.Attribute(c.Self, name); found != nil {
		return found
	}
	return c.Missing(c.Self, name, nil)
}

// wrongSubject fails for a subject of the wrong type.
func wrongSubject(c *python.Call, wanted string) { c.Mistyped("the value", wanted, c.Self) }
