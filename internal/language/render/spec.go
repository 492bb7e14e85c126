package render

import (
	"context"
	"fmt"

	"brine/internal/function"
	"brine/internal/value"
)

type runFunc = func(ctx context.Context, scope *Scope, args function.Args) (value.Value, error)

// define describes a quick function that changes nothing on the host.
func define(name, help string, run runFunc, params ...function.Param) Function {
	return Function{Spec: function.Spec{Name: name, Help: help, Params: params, Traits: function.ReadOnly}, Run: run}
}

func (f Function) withPillar() Function {
	f.UsesPillar = true
	return f
}

// withRest adds texts by position, and options.
func (f Function) withRest(name, help string, options ...function.Param) Function {
	f.Rest, f.Options = &function.Param{Name: name, Help: help}, options
	return f
}

func (f Function) withKeywords(help string) Function {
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

func keyParam() function.Param {
	return required("key", function.Text, "A key, or a path such as site:rack.")
}

func defaultParam() function.Param {
	return optional("default", function.Any, value.Text(""), "The answer for a key that is not there.")
}

func delimiterParam() function.Param {
	return optional("delimiter", function.Text, value.Text(value.DefaultDelimiter), "What separates the steps of a path.")
}

func envParam() function.Param {
	return optional("saltenv", function.Text, nil, "The environment.")
}

// lookup follows a path, or returns the parameter default.
func lookup(data *value.Map, path string, args function.Args) value.Value {
	if item, found := value.Traverse(data, path, args.Text("delimiter")); found {
		return item
	}
	return args.Value("default")
}

// lookupEach is lookup for every positional argument.
func lookupEach(data *value.Map, args function.Args) *value.Map {
	chosen := value.NewMap()
	for _, key := range args.Rest() {
		chosen.Put(key, lookup(data, value.Str(key), args))
	}
	return chosen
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
