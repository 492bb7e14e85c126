// Package sys has the sys.* functions, which describe the other functions.
package sys

import (
	"context"
	"slices"
	"strings"

	"brine/internal/function"
	"brine/internal/glob"
	"brine/internal/value"
	"brine/minion/internal/registry"
)

// Functions returns the module's functions, which describe those in all.
func Functions(all *registry.Registry) []registry.Function {
	describe := func(name, help string, show func(all *registry.Registry, names []string) value.Value) registry.Function {
		return registry.Function{
			Spec: function.Spec{
				Name: name, Help: help, Traits: function.ReadOnly,
				Rest: &function.Param{Name: "names", Type: function.Text, Help: "Modules, functions or globs. Without any, all are meant."},
			},
			Run: func(_ context.Context, call *registry.Call) (value.Value, error) {
				all := all.Frozen()
				names, err := selectNames(all, call.Rest())
				if err != nil {
					return nil, err
				}
				return show(all, names), nil
			},
		}
	}
	return []registry.Function{
		describe("sys.list_functions", "List functions.", func(_ *registry.Registry, names []string) value.Value { return value.TextList(names) }),
		describe("sys.list_modules", "List modules.", func(_ *registry.Registry, names []string) value.Value {
			for i, name := range names {
				names[i], _, _ = strings.Cut(name, ".")
			}
			return value.TextList(slices.Compact(names))
		}),
		describe("sys.doc", "Describe functions and their parameters.", func(all *registry.Registry, names []string) value.Value {
			docs := value.NewMap()
			for _, name := range names {
				docs.Set(name, value.Text(all.Get(name).Doc()))
			}
			return docs
		}),
		describe("sys.argspec", "List the parameters of functions, and their defaults.", func(all *registry.Registry, names []string) value.Value {
			specs := value.NewMap()
			for _, name := range names {
				specs.Set(name, argspec(&all.Get(name).Spec))
			}
			return specs
		}),
	}
}

func selectNames(all *registry.Registry, patterns []value.Value) ([]string, error) {
	names := all.Names()
	if len(patterns) == 0 {
		return names, nil
	}
	var selected []string
	for _, item := range patterns {
		pattern, before := strings.TrimSuffix(value.Str(item), "."), len(selected)
		for _, name := range names {
			if module, _, _ := strings.Cut(name, "."); glob.Match(pattern, name) || glob.Match(pattern, module) {
				selected = append(selected, name)
			}
		}
		if len(selected) == before {
			return nil, all.Unknown(pattern)
		}
	}
	slices.Sort(selected)
	return slices.Compact(selected), nil
}

// argspec has Salt's shape: the defaults belong to the last of the arguments.
func argspec(spec *function.Spec) *value.Map {
	names, defaults := value.NewList(), value.NewList()
	for _, param := range slices.Concat(spec.Params, spec.Options) {
		names.Items = append(names.Items, value.Text(param.Name))
		switch {
		case param.Default != nil:
			defaults.Items = append(defaults.Items, param.Default)
		case !param.Required || len(defaults.Items) > 0:
			defaults.Items = append(defaults.Items, value.None{})
		}
	}
	orNone := func(present bool, item value.Value) value.Value {
		if present {
			return item
		}
		return value.None{}
	}
	return value.NewMap().
		Set("args", orNone(len(names.Items) > 0, names)).
		Set("defaults", orNone(len(defaults.Items) > 0, defaults)).
		Set("varargs", orNone(spec.Rest != nil, value.Bool(true))).
		Set("kwargs", orNone(spec.Keywords != nil, value.Bool(true)))
}
