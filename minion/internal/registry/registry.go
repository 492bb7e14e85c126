// Package registry is the table of the functions that a job can run.
package registry

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"brine/internal/suggest"
)

// Registry does not change once the minion has started, except by its extensions. The zero value is empty.
type Registry struct {
	groups []group
	// last is the built-in function that was last found. A job asks for its own several times.
	last *atomic.Pointer[Function]
	// Extensions, if set, returns those that are installed now.
	Extensions func() Extensions
	// Withhold, if set, returns why the configuration rules a function out, or nil. Such a function is not there.
	Withhold func(name string) error
	// Admit, if set, returns why a job may not run now, or nil. What a job goes on to call does not pass it.
	Admit func(context.Context, *Function) error
}

// Extensions are functions that are not built in, at one time.
type Extensions interface {
	Functions() []Function
	// Lack says why a module that the file server has is not installed, or is empty.
	Lack(module string) string
}

// With returns the built-in functions together with some extensions.
func (r *Registry) With(extensions Extensions) *Registry {
	other := *r
	other.Extensions = func() Extensions { return extensions }
	return &other
}

// Withheld returns why a function may not be used, or nil.
func (r *Registry) Withheld(name string) error {
	if r.Withhold == nil {
		return nil
	}
	if err := r.Withhold(name); err != nil {
		return fmt.Errorf("'%s' is not available: %w", name, err)
	}
	return nil
}

// Frozen returns a registry that no sync changes.
func (r *Registry) Frozen() *Registry {
	if r.Extensions == nil {
		return r
	}
	return r.With(r.Extensions())
}

func (r *Registry) added() []Function {
	if r.Extensions == nil {
		return nil
	}
	return r.Extensions().Functions()
}

func find(functions []Function, name string) *Function {
	if at := slices.IndexFunc(functions, func(f Function) bool { return f.Name == name }); at >= 0 {
		return &functions[at]
	}
	return nil
}

type group struct {
	modules   []string
	functions func() []Function
}

// Add enters the functions that list returns, which belong to the named modules.
// list is called when one of them is first wanted: most minions use few.
func (r *Registry) Add(list func() []Function, modules ...string) {
	r.last = new(atomic.Pointer[Function])
	r.groups = append(r.groups, group{modules, sync.OnceValue(list)})
}

// Get returns a function, or nil if there is none of that name.
func (r *Registry) Get(name string) *Function {
	if r.Withheld(name) != nil {
		return nil
	}
	if function := r.BuiltIn(name); function != nil {
		return function
	}
	return find(r.added(), name)
}

// BuiltIn is Get without the extensions, and with what is withheld.
func (r *Registry) BuiltIn(name string) *Function {
	if r.last == nil {
		return nil
	}
	if last := r.last.Load(); last != nil && last.Name == name {
		return last
	}
	module, _, _ := strings.Cut(name, ".")
	for _, group := range r.groups {
		if !slices.Contains(group.modules, module) {
			continue
		}
		if function := find(group.functions(), name); function != nil {
			r.last.Store(function)
			return function
		}
	}
	return nil
}

// Names returns every function's name, sorted.
func (r *Registry) Names() []string {
	var names []string
	for _, group := range r.groups {
		for _, function := range group.functions() {
			names = append(names, function.Name)
		}
	}
	for _, function := range r.added() {
		names = append(names, function.Name)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return r.Withheld(name) != nil })
	slices.Sort(names)
	return slices.Compact(names)
}

// Unknown returns the error for a name that Get does not know. Scripts look for
// its first words, which are Salt's.
func (r *Registry) Unknown(name string) error {
	if err := r.Withheld(name); err != nil {
		return err
	}
	if module, _, _ := strings.Cut(name, "."); r.Extensions != nil {
		if lack := r.Extensions().Lack(module); lack != "" {
			return fmt.Errorf("'%s' is not available. %s", name, lack)
		}
	}
	if nearest, found := suggest.Nearest(name, r.Names()); found {
		return fmt.Errorf("'%s' is not available. The nearest function is %s", name, nearest)
	}
	return fmt.Errorf("'%s' is not available. sys.list_functions lists those that are", name)
}
