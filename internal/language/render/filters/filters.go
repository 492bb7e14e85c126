// Package filters has the Jinja filters and tests that Salt adds to Jinja's own, such as yaml and regex_replace.
//
// To add a filter, write a function that takes a struct of arguments, as package function describes,
// and list it in the table at the top of its file. The struct's first field is the filter's subject.
// Work that grows with the input must be charged to the render: see package budget.
package filters

import (
	"context"
	"maps"
	"slices"
	"sync"

	"brine/internal/language/jinja"
	"brine/internal/value"
)

// Host is what filters need from the render that uses them.
type Host struct {
	// Deserialize reads text in the format "yaml" or "json".
	Deserialize func(ctx context.Context, format, text string) (value.Value, error)
	// Parse parses a template, or takes it from a cache.
	Parse func(source string) (*jinja.Template, error)
	// Ordered has the maps that are OrderedDicts in Salt, whose keys the yaml filter does not sort.
	Ordered map[*value.Map]bool
}

// filter is a filter or a test. Its subject is its first argument.
type filter func(ctx context.Context, host *Host, args []value.Value, keywords *value.Map) (value.Value, error)

type table = map[string]filter

var allFilters = sync.OnceValue(func() table {
	all := table{}
	for _, group := range []table{
		serialFilters(), textFilters(), regexFilters(), listFilters(),
		mapFilters(), networkFilters(), timeFilters(), hashFilters(),
	} {
		maps.Copy(all, group)
	}
	return all
})

var allTests = sync.OnceValue(func() table {
	tests := tableOf(define("match", matches))
	tests["list"] = raw(isList)
	return tests
})

// Names returns the filters that Salt adds to Jinja's or replaces, sorted.
func Names() []string { return slices.Sorted(maps.Keys(allFilters())) }

// TestNames returns the tests that Salt adds to Jinja's, sorted.
func TestNames() []string { return slices.Sorted(maps.Keys(allTests())) }

// Filters returns the filters, for a jinja.Environment.
func (h *Host) Filters() map[string]jinja.Func { return h.bindAll(allFilters()) }

// Tests returns the tests, for a jinja.Environment.
func (h *Host) Tests() map[string]jinja.Func { return h.bindAll(allTests()) }

// Builtin returns one of Jinja's own filters, for a caller that wraps it.
func (h *Host) Builtin(name string) jinja.Func {
	return h.bind(expression("value|" + name + "(*args, **keywords)"))
}

func (h *Host) bindAll(filters table) map[string]jinja.Func {
	bound := make(map[string]jinja.Func, len(filters))
	for name, run := range filters {
		bound[name] = h.bind(run)
	}
	return bound
}

func (h *Host) bind(run filter) jinja.Func {
	return func(ctx context.Context, args []value.Value, keywords *value.Map) (value.Value, error) {
		return run(ctx, h, args, keywords)
	}
}
