package render

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"brine/internal/function"
	"brine/internal/language/jinja"
	"brine/internal/language/render/filters"
	"brine/internal/suggest"
	"brine/internal/value"
)

type (
	// Function works on nothing but a Scope, so the master and lint run it as a minion does. It may return a part of
	// the scope or of its arguments, as Salt's functions do. The packages under internal/module define them.
	Function = function.Function[*Scope]
	// Functions is a list of them.
	Functions = function.Table[*Scope]
)

// ownFunctions panics on a scope that lacks Functions. Otherwise its templates would only seem to be faulty.
func (s *Scope) ownFunctions() map[string]*Function {
	if s.Functions == nil {
		panic("render.Scope.Functions is not set: give it Functions of brine/internal/module/all")
	}
	return s.Functions()
}

// Has reports whether Call knows a function.
func (s *Scope) Has(name string) bool { return s.ownFunction(name) != nil || s.hostHas(name) }

func (s *Scope) hostHas(name string) bool { return s.Host != nil && s.Host.Has(name) }

// Call runs one of the scope's Functions, or else the Host's function. The result shares nothing with the scope.
func (s *Scope) Call(
	ctx context.Context, name string, args []value.Value, keywords *value.Map,
) (result value.Value, retcode int, err error) {
	own := s.ownFunction(name)
	if own == nil {
		return s.callHost(ctx, name, args, keywords)
	}
	if result, err = s.callOwn(ctx, own, args, keywords); err == nil {
		result, err = jinja.PlainContext(ctx, result)
	}
	return result, 0, err
}

func (s *Scope) ownFunction(name string) *Function {
	own := s.ownFunctions()[name]
	if own != nil && s.withheld(name) != nil {
		return nil
	}
	return own
}

// callOwn passes lists and maps as they are, so that a function can change them in place.
func (s *Scope) callOwn(
	ctx context.Context, own *Function, args []value.Value, keywords *value.Map,
) (value.Value, error) {
	// The job may be one that renders, such as slsutil.renderer. What its template calls is not a job.
	s.Job = nil
	return filters.Call(ctx, own, s, args, keywords)
}

func (s *Scope) callHost(
	ctx context.Context, name string, args []value.Value, keywords *value.Map,
) (value.Value, int, error) {
	if !s.hostHas(name) {
		return nil, 0, s.unknownFunction(name)
	}
	if err := s.foreign.CheckCall(name, args, keywords); err != nil {
		return nil, 1, fmt.Errorf("%s: %w", name, err)
	}
	result, retcode, err := s.Host.Call(ctx, name, args, keywords)
	if name == "mine.get" {
		result = s.Foreign().Mark(result)
	}
	return result, retcode, err
}

// Withholder is a Host whose configuration can disable functions, including those in Scope.Functions.
type Withholder interface {
	// Withheld returns why a function may not be used, or nil.
	Withheld(name string) error
}

func (s *Scope) withheld(name string) error {
	if host, ok := s.Host.(Withholder); ok {
		return host.Withheld(name)
	}
	return nil
}

// Lister is a Host that can name its functions, for the message about an unknown one.
type Lister interface {
	Names() []string
}

func (s *Scope) functionNames() []string {
	names := slices.Sorted(maps.Keys(s.ownFunctions()))
	if lister, ok := s.Host.(Lister); ok {
		names = append(names, lister.Names()...)
	}
	return names
}

func (s *Scope) unknownFunction(name string) error {
	if err := s.withheld(name); err != nil {
		return err
	}
	problem := fmt.Sprintf("there is no function %.80q", name)
	if s.Host == nil {
		problem += " here: a template that is rendered on the master cannot run programs or read the host"
	}
	if near, found := suggest.Nearest(name, s.functionNames()); found {
		problem += "; did you mean " + near + "?"
	}
	return errors.New(problem)
}
