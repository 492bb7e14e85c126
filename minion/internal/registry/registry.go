// Package registry finds a minion's functions and states by name.
//
// The built-in ones come from the list in module/all, and a module is loaded when one of its names is first asked
// for. Extensions are looked up after them, so none can replace a built-in. Whatever the configuration disables is
// treated as absent, and Unknown explains why.
package registry

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"brine/internal/config"
	"brine/internal/suggest"
	"brine/minion/internal/module"
)

// Options say what a Registry holds. Every field but Modules may be nil.
type Options struct {
	Modules []module.Entry
	// Extensions returns those that are installed now.
	Extensions func() Extensions
	// Disabled returns the part of the configuration that disables functions and states.
	Disabled func() *config.Modules
}

// Extensions are the functions and states that are not built in, as they are at one moment.
type Extensions interface {
	Module() module.Module
	// Lack says why a module that the file server has is not installed. It is empty for any other name.
	Lack(module string) string
}

// Registry is safe for any number of goroutines.
type Registry struct {
	options Options
	// loaded has an item for each of options.Modules.
	loaded []loadedModule
	// last is the built-in function that was last found. Each job looks up its function several times.
	last *atomic.Pointer[module.Function]
}

type loadedModule struct {
	once   sync.Once
	module module.Module
}

// New loads no module yet.
func New(options Options) *Registry {
	return &Registry{
		options: options, loaded: make([]loadedModule, len(options.Modules)),
		last: new(atomic.Pointer[module.Function]),
	}
}

func (r *Registry) load(i int) *module.Module {
	loaded := &r.loaded[i]
	loaded.once.Do(func() { loaded.module = r.options.Modules[i].Load() })
	return &loaded.module
}

// With returns a registry that has other extensions, and the same built-in modules.
func (r *Registry) With(extensions Extensions) *Registry {
	other := *r
	other.options.Extensions = func() Extensions { return extensions }
	return &other
}

// Frozen returns a registry that keeps the present extensions, whatever is synced later.
func (r *Registry) Frozen() *Registry {
	if r.options.Extensions == nil {
		return r
	}
	return r.With(r.options.Extensions())
}

func (r *Registry) extensions() module.Module {
	if r.options.Extensions == nil {
		return module.Module{}
	}
	return r.options.Extensions().Module()
}

// Withheld returns why the configuration disables a function, or nil.
func (r *Registry) Withheld(name string) error {
	if r.options.Disabled == nil {
		return nil
	}
	if err := r.options.Disabled().Withheld(name); err != nil {
		return fmt.Errorf("'%s' is not available: %w", name, err)
	}
	return nil
}

// Get returns a function, or nil if there is none of that name.
func (r *Registry) Get(name string) *module.Function {
	if r.Withheld(name) != nil {
		return nil
	}
	if function := r.BuiltIn(name); function != nil {
		return function
	}
	return r.extensions().Functions.Find(name)
}

// BuiltIn is like Get, but it ignores extensions and finds disabled functions too.
func (r *Registry) BuiltIn(name string) *module.Function {
	if last := r.last.Load(); last != nil && last.Name == name {
		return last
	}
	prefix, _, _ := strings.Cut(name, ".")
	for i, entry := range r.options.Modules {
		if !slices.Contains(entry.Names, prefix) {
			continue
		}
		if function := r.load(i).Functions.Find(name); function != nil {
			r.last.Store(function)
			return function
		}
	}
	return nil
}

// Names returns every function's name, sorted. It loads every module.
func (r *Registry) Names() []string {
	names := r.extensions().Functions.Names()
	for i := range r.loaded {
		names = append(names, r.load(i).Functions.Names()...)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return r.Withheld(name) != nil })
	slices.Sort(names)
	return slices.Compact(names)
}

// BuiltInStates returns the states of every module, including those that are disabled.
func (r *Registry) BuiltInStates() (states module.States) {
	for i := range r.loaded {
		states = append(states, r.load(i).States...)
	}
	return states
}

// States returns the states that can be used. An extension's is left out if one of its name is built in,
// as may happen after an upgrade.
func (r *Registry) States() module.States {
	states := r.BuiltInStates()
	for _, added := range r.extensions().States {
		if !slices.ContainsFunc(states, func(each module.State) bool { return each.Name == added.Name }) {
			states = append(states, added)
		}
	}
	return slices.DeleteFunc(states, func(each module.State) bool {
		return r.options.Disabled != nil && r.options.Disabled().WithheldState(each.Name) != nil
	})
}

// Unknown returns the error for a name that Get does not know. Scripts look for
// its first words, which are Salt's.
func (r *Registry) Unknown(name string) error {
	if err := r.Withheld(name); err != nil {
		return err
	}
	if prefix, _, _ := strings.Cut(name, "."); r.options.Extensions != nil {
		if lack := r.options.Extensions().Lack(prefix); lack != "" {
			return fmt.Errorf("'%s' is not available. %s", name, lack)
		}
	}
	if nearest, found := suggest.Nearest(name, r.Names()); found {
		return fmt.Errorf("'%s' is not available. The nearest function is %s", name, nearest)
	}
	return fmt.Errorf("'%s' is not available. sys.list_functions lists those that are", name)
}
