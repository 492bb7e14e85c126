// Package sys has the sys.* functions, which describe the minion's functions and states, extensions included.
package sys

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"brine/internal/function"
	"brine/internal/glob"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/registry"
)

// Module returns the functions, which describe what is in the registry.
func Module(all *registry.Registry) module.Module {
	functions := func(patterns []string) ([]*function.Spec, error) { return selectFunctions(all.Frozen(), patterns) }
	states := func(patterns []string) ([]*function.Spec, error) { return selectStates(all, patterns) }
	return module.Module{Functions: module.Functions{
		define[namesArgs]("sys.list_functions", "List functions.", "pkg", functions, listNames),
		define[namesArgs]("sys.list_modules", "List modules.", "", functions, listModules),
		define[namesArgs]("sys.doc", "Describe functions and their parameters.", "pkg.install", functions, docs),
		define[namesArgs]("sys.argspec", "List the parameters of functions, and their defaults.", "pkg.install",
			functions, argspecs),
		define[namesArgs]("sys.list_state_functions", "List states.", "pkg", states, listNames),
		define[namesArgs]("sys.list_state_modules", "List the modules that have states.", "", states, listModules),
		define[namesArgs]("sys.state_doc", "Describe states and their arguments.", "pkg.installed", states, stateDocs),
		define[moduleArgs]("sys.state_argspec", "List the arguments of states, and their defaults.", "pkg.installed",
			states, argspecs),
	}}
}

type namesArgs struct {
	Names []string `arg:"names,rest" help:"Modules, functions or globs. Without any, all are meant."`
}

func (a namesArgs) patterns() []string { return a.Names }

type moduleArgs struct {
	Module string `arg:"module" help:"A module, a state or a glob. Without it, all are meant."`
}

func (a moduleArgs) patterns() []string { return strings.Fields(a.Module) }

// define returns a function that chooses some specs by its arguments, and shows them.
func define[A interface{ patterns() []string }](
	name, help, example string,
	choose func([]string) ([]*function.Spec, error), show func([]*function.Spec) value.Value,
) module.Function {
	spec := function.Spec{Name: name, Help: help, Example: example, Traits: function.ReadOnly | function.Harmless}
	return function.Define(spec, func(_ context.Context, _ *module.Call, args *A) (value.Value, error) {
		specs, err := choose((*args).patterns())
		if err != nil {
			return nil, err
		}
		return show(specs), nil
	})
}

func selectFunctions(all *registry.Registry, patterns []string) ([]*function.Spec, error) {
	var specs []*function.Spec
	for _, name := range all.Names() {
		// A reload may have disabled it just now.
		if found := all.Get(name); found != nil {
			specs = append(specs, &found.Spec)
		}
	}
	return matching(specs, patterns, all.Unknown)
}

func selectStates(all *registry.Registry, patterns []string) ([]*function.Spec, error) {
	var specs []*function.Spec
	for _, each := range all.States() {
		specs = append(specs, &each.Spec)
	}
	return matching(specs, patterns, func(pattern string) error {
		return fmt.Errorf("'%s' is not available. sys.list_state_functions lists the states that are", pattern)
	})
}

// matching returns the specs whose name or module fits one of the patterns, sorted. Each pattern must fit some.
func matching(specs []*function.Spec, patterns []string, unknown func(string) error) ([]*function.Spec, error) {
	if len(patterns) > 0 {
		var selected []*function.Spec
		for _, pattern := range patterns {
			pattern, before := strings.TrimSuffix(pattern, "."), len(selected)
			for _, spec := range specs {
				if glob.Match(pattern, spec.Name) || glob.Match(pattern, spec.Module()) {
					selected = append(selected, spec)
				}
			}
			if len(selected) == before {
				return nil, unknown(pattern)
			}
		}
		specs = selected
	}
	slices.SortFunc(specs, func(a, b *function.Spec) int { return strings.Compare(a.Name, b.Name) })
	return slices.Compact(specs), nil
}
