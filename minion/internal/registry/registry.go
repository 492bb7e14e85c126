// Package registry is the closed table of the functions that a job can run.
package registry

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"brine/internal/suggest"
)

// Registry does not change once the minion has started. The zero value is empty.
type Registry struct {
	groups []group
}

type group struct {
	modules   []string
	functions func() []Function
}

// Add enters the functions that list returns, which belong to the named modules.
// list is called when one of them is first wanted: most minions use few.
func (r *Registry) Add(list func() []Function, modules ...string) {
	r.groups = append(r.groups, group{modules, sync.OnceValue(list)})
}

// Get returns a function, or nil if there is none of that name.
func (r *Registry) Get(name string) *Function {
	module, _, _ := strings.Cut(name, ".")
	for _, group := range r.groups {
		if !slices.Contains(group.modules, module) {
			continue
		}
		functions := group.functions()
		if at := slices.IndexFunc(functions, func(f Function) bool { return f.Name == name }); at >= 0 {
			return &functions[at]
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
	slices.Sort(names)
	return names
}

// Unknown returns the error for a name that Get does not know. Scripts look for
// its first words, which are Salt's.
func (r *Registry) Unknown(name string) error {
	if nearest, found := suggest.Nearest(name, r.Names()); found {
		return fmt.Errorf("'%s' is not available. The nearest function is %s", name, nearest)
	}
	return fmt.Errorf("'%s' is not available. sys.list_functions lists those that are", name)
}
