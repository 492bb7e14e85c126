package render

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"brine/internal/function"
	"brine/internal/language/jinja"
	"brine/internal/value"
)

// filter is a filter or a test, whose subject is its first argument.
type filter func(ctx context.Context, s *Scope, args []value.Value, keywords *value.Map) (value.Value, error)

type filterTable = map[string]filter

// lazyTable cannot be a sync.OnceValue, since its members lead back to it.
type lazyTable struct {
	once    sync.Once
	filters filterTable
}

var filters, tests lazyTable

func allFilters() filterTable {
	filters.once.Do(func() {
		filters.filters = filterTable{}
		for _, more := range []filterTable{
			serialFilters(), textFilters(), regexFilters(), listFilters(), mapFilters(), networkFilters(), timeFilters(), hashFilters(),
		} {
			maps.Copy(filters.filters, more)
		}
	})
	return filters.filters
}

func allTests() filterTable {
	tests.once.Do(func() { tests.filters = filterTable{"match": matchTest(), "list": raw(isList)} })
	return tests.filters
}

// FilterNames returns the filters that Salt adds to Jinja's or replaces, sorted.
func FilterNames() []string { return slices.Sorted(maps.Keys(allFilters())) }

// TestNames returns the tests that Salt adds to Jinja's, sorted.
func TestNames() []string { return slices.Sorted(maps.Keys(allTests())) }

func (s *Scope) bindAll(table filterTable) map[string]jinja.Func {
	bound := make(map[string]jinja.Func, len(table))
	for name, run := range table {
		bound[name] = func(ctx context.Context, args []value.Value, keywords *value.Map) (value.Value, error) {
			return run(ctx, s, args, keywords)
		}
	}
	return bound
}

// tableOf makes filters of functions. A tuple arrives as a list.
func tableOf(functions ...filterFunction) filterTable {
	table := filterTable{}
	for _, own := range functions {
		table[own.Name] = func(ctx context.Context, s *Scope, args []value.Value, keywords *value.Map) (value.Value, error) {
			return s.callOwn(ctx, (*Function)(&own), args, keywords)
		}
	}
	return table
}

// onValue describes a filter for any subject, which is its parameter "value".
func onValue(name string, run runFunc, params ...function.Param) filterFunction {
	return define(name, "", run, append([]function.Param{required("value", function.Any, "")}, params...)...)
}

// onText is onValue for text. A number is taken as it prints.
func onText(name string, run runFunc, params ...function.Param) filterFunction {
	return define(name, "", run, append([]function.Param{required("value", function.Text, "")}, params...)...)
}

// pure adapts a filter that needs neither the context nor the scope.
func pure(run func(args function.Args) (value.Value, error)) runFunc {
	return func(_ context.Context, _ *Scope, args function.Args) (value.Value, error) { return run(args) }
}

// raw makes a filter without arguments that sees its subject as the template holds it.
func raw(run func(subject value.Value) value.Value) filter {
	return func(_ context.Context, _ *Scope, args []value.Value, keywords *value.Map) (value.Value, error) {
		if len(args)+keywords.Len() > 1 {
			return nil, errors.New("it takes no arguments")
		}
		return run(args[0]), nil
	}
}

// evaluateExpression leaves to Jinja what it already does as Python does. source is never a user's text.
func (s *Scope) evaluateExpression(ctx context.Context, source string, variables *value.Map) (value.Value, error) {
	template, err := s.cache().parse("", "{% do keep("+source+") %}", jinja.Syntax{})
	if err != nil {
		return nil, err
	}
	var result value.Value
	variables.Set("keep", jinja.Func(func(_ context.Context, args []value.Value, _ *value.Map) (value.Value, error) {
		result = args[0]
		return value.None{}, nil
	}))
	_, err = new(jinja.Environment).Render(ctx, template, variables)
	if fault, failed := errors.AsType[*jinja.Error](err); failed {
		err = fault.Cause
	}
	return result, err
}

// expression makes a filter of an expression over value, args and keywords.
func expression(source string) filter {
	return func(ctx context.Context, s *Scope, args []value.Value, keywords *value.Map) (value.Value, error) {
		variables := value.NewMap().Set("value", args[0]).Set("args", value.NewList(args[1:]...)).Set("keywords", keywords)
		return s.evaluateExpression(ctx, source, variables)
	}
}
