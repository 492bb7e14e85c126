package render

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"brine/internal/language/jinja"
	"brine/internal/value"
)

// functionTable is the variable salt.
type functionTable struct {
	scope *Scope
}

func (t *functionTable) TypeName() string { return t.scope.kindOfFunctions() }

// kindOfFunctions is a part of Jinja's message about a function that is not there.
func (s *Scope) kindOfFunctions() string {
	if s.Host == nil {
		return "functions on the master, where templates cannot run programs or read the host"
	}
	return "functions"
}

// Names gives Jinja something to suggest.
func (t *functionTable) Names() []string {
	return append(t.scope.functionNames(), slices.Sorted(maps.Keys(t.scope.modules))...)
}

// Member gives a function for 'x.y', and a module for x.
func (t *functionTable) Member(name string) (value.Value, bool) {
	if name == "get" {
		return jinja.Func(t.get), true
	}
	if !strings.Contains(name, ".") {
		return &module{t.scope, name}, t.scope.mayHaveModule(name)
	}
	return t.scope.templateFunction(name), t.scope.Has(name)
}

func (s *Scope) mayHaveModule(name string) bool {
	if _, lists := s.Host.(Lister); s.Host != nil && !lists {
		return true
	}
	if s.modules == nil {
		s.modules = map[string]bool{}
		for _, function := range s.functionNames() {
			module, _, _ := strings.Cut(function, ".")
			s.modules[module] = true
		}
	}
	return s.modules[name]
}

func (t *functionTable) get(_ context.Context, args []value.Value, _ *value.Map) (value.Value, error) {
	if len(args) != 1 && len(args) != 2 {
		return nil, errors.New("salt.get takes the name of a function, and perhaps a default")
	}
	if name, _ := args[0].(value.Text); t.scope.Has(string(name)) {
		return t.scope.templateFunction(string(name)), nil
	}
	if len(args) == 2 {
		return args[1], nil
	}
	return value.None{}, nil
}

// module is the salt.x of salt.x.y.
type module struct {
	scope *Scope
	name  string
}

func (m *module) TypeName() string { return m.scope.kindOfFunctions() }

// Names gives Jinja something to suggest.
func (m *module) Names() []string {
	var names []string
	for _, name := range m.scope.functionNames() {
		if short, inModule := strings.CutPrefix(name, m.name+"."); inModule {
			names = append(names, short)
		}
	}
	return names
}

func (m *module) Member(name string) (value.Value, bool) {
	return m.scope.templateFunction(m.name + "." + name), m.scope.Has(m.name + "." + name)
}

func (s *Scope) templateFunction(name string) jinja.Func {
	return func(ctx context.Context, args []value.Value, keywords *value.Map) (value.Value, error) {
		run := s.untracked(name)
		if s.foreign.IsEmpty() || !makesTexts(name) {
			return run(ctx, args, keywords)
		}
		return s.derive(ctx, jinja.Operation{
			Name: name, Inputs: args, Keywords: keywords,
			Run: func(args []value.Value, keywords *value.Map) (value.Value, error) { return run(ctx, args, keywords) },
		}, s.ownFunction(name) != nil)
	}
}

// untracked returns a function whose result is not marked for what it has of foreign arguments.
func (s *Scope) untracked(name string) jinja.Func {
	return func(ctx context.Context, args []value.Value, keywords *value.Map) (value.Value, error) {
		if own := s.ownFunction(name); own != nil {
			return s.callOwn(ctx, own, args, keywords)
		}
		plainArgs, err := jinja.PlainContext(ctx, value.NewList(args...))
		if err != nil {
			return nil, err
		}
		plainKeywords, err := plainMap(ctx, keywords)
		if err != nil {
			return nil, err
		}
		result, _, err := s.callHost(ctx, name, plainArgs.(*value.List).Items, plainKeywords)
		return result, err
	}
}

func plainMap(ctx context.Context, m *value.Map) (*value.Map, error) {
	plain, err := jinja.PlainContext(ctx, m)
	copied, _ := plain.(*value.Map)
	return copied, err
}
