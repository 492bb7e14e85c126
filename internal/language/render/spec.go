package render

import (
	"context"
	"fmt"

	"brine/internal/function"
	"brine/internal/value"
)

type runFunc = func(ctx context.Context, scope *Scope, args function.Args) (value.Value, error)

// filterFunction is a filter whose arguments are bound like those of a function.
type filterFunction Function

func define(name, help string, run runFunc, params ...function.Param) filterFunction {
	return filterFunction{Spec: function.Spec{Name: name, Help: help, Params: params, Traits: function.ReadOnly}, Run: run}
}

// withRest adds texts by position, and options.
func (f filterFunction) withRest(name, help string, options ...function.Param) filterFunction {
	f.Rest, f.Options = &function.Param{Name: name, Help: help}, options
	return f
}

func (f filterFunction) withKeywords(help string) filterFunction {
	f.Keywords = &function.Param{Name: "keywords", Type: function.Any, Help: help}
	return f
}

func required(name string, kind function.Type, help string) function.Param {
	return function.Param{Name: name, Type: kind, Required: true, Help: help}
}

func optional(name string, kind function.Type, fallback value.Value, help string) function.Param {
	return function.Param{Name: name, Type: kind, Default: fallback, Help: help}
}

func flag(name string, fallback bool, help string) function.Param {
	return optional(name, function.Bool, value.Bool(fallback), help)
}

func delimiterParam() function.Param {
	return optional("delimiter", function.Text, value.Text(value.DefaultDelimiter), "What separates the steps of a path.")
}

// looseMap reads a parameter for which anything empty, such as the "" of a failed pillar.get, is an empty map.
func looseMap(args function.Args, name string) (*value.Map, error) {
	given := args.Value(name)
	if m, isMap := given.(*value.Map); isMap {
		return m, nil
	}
	if value.Truthy(given) {
		return nil, fmt.Errorf("%s must be a map, not %s", name, given.TypeName())
	}
	return value.NewMap(), nil
}

func keysOf(m *value.Map) *value.List {
	keys := value.NewList()
	for key := range m.All() {
		keys.Items = append(keys.Items, key)
	}
	return keys
}

func shallowCopy(m *value.Map) *value.Map {
	copied := value.NewMap()
	replaceEntries(copied, m)
	return copied
}

func entryOrNone(entries *value.Map, key value.Value) value.Value {
	if value.IsScalar(key) {
		if item, found := entries.Lookup(key); found {
			return item
		}
	}
	return value.None{}
}
