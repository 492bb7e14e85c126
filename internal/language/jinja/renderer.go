package jinja

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"brine/internal/language/jinja/filters"
	"brine/internal/language/jinja/python"
	"brine/internal/language/jinja/syntax"
)

// maxCallersShown limits the chain of callers in a message.
const maxCallersShown = 8

type place struct {
	template *Template
	line     int
}

// caller is where a macro was called or a template was asked for.
type caller struct {
	place
	verb string
}

// renderer is the state of one Render. An error unwinds the stack, and leaves at
// and callers pointing to where it happened.
type renderer struct {
	*python.Meter
	env *Environment
	out *writer
	// at is set before anything that can fail.
	at      place
	callers []caller
	// captured is the last output of a macro. It is kept to attribute those lines to the macro when they are printed.
	captured Output
	loaded   map[request]*Template
	modules  map[string]*module
}

func (r *renderer) mark(f *frame, node syntax.Node) { r.at = place{f.template, node.Line()} }

// enter starts a macro, a block or a template from the current place.
func (r *renderer) enter(verb string) {
	r.Enter()
	r.callers = append(r.callers, caller{r.at, verb})
}

func (r *renderer) leave() {
	last := len(r.callers) - 1
	r.at, r.callers = r.callers[last].place, r.callers[:last]
	r.Leave()
}

// capture returns what render writes.
func (r *renderer) capture(render func()) Output {
	r.AllocateObject(0)
	outer := r.out
	r.out = &writer{}
	render()
	inner := r.out
	r.captured, r.out = inner.output(), outer
	return r.unmask(inner)
}

// parseFault is a syntax error in an imported or included template. It has its own file and line.
type parseFault struct{ located *Error }

func (f parseFault) Error() string { return f.located.Error() }

func (r *renderer) locate(err error) *Error {
	located := Error{r.at.template.name, r.at.line, err}
	if fault, ok := errors.AsType[parseFault](err); ok {
		located = *fault.located
		r.callers = append(r.callers, caller{r.at, "loaded"})
	}
	var chain []string
	for i, caller := range slices.Backward(r.callers) {
		if len(chain) < maxCallersShown || i == 0 {
			chain = append(chain, fmt.Sprintf("%s from %s:%d", caller.verb, caller.template.name, caller.line))
		} else if len(chain) == maxCallersShown {
			chain = append(chain, "...")
		}
	}
	if chain != nil {
		located.Cause = fmt.Errorf("%w (%s)", located.Cause, strings.Join(chain, ", "))
	}
	return &located
}

// Filter implements python.Library.
func (r *renderer) Filter(name string) python.Callable {
	return r.follow(name, lookUp(name, r.env.Filters, filters.Filters()))
}

// Test implements python.Library.
func (r *renderer) Test(name string) python.Callable {
	return lookUp(name, r.env.Tests, filters.Tests())
}

func lookUp(name string, host map[string]Func, builtins python.Table) python.Callable {
	if found := host[name]; found != nil {
		return found
	}
	if found := builtins[name]; found != nil {
		return found
	}
	return nil
}

func (r *renderer) mustFind(node *syntax.Filter) python.Callable {
	kind, host, builtins := "filter", r.env.Filters, filters.Filters()
	if node.IsTest {
		kind, host, builtins = "test", r.env.Tests, filters.Tests()
	}
	r.Scan(len(node.Name))
	found := lookUp(node.Name, host, builtins)
	if found == nil {
		known := append(slices.Sorted(maps.Keys(host)), python.SortedNames(builtins)...)
		python.Fail("there is no %s %s%s", kind, python.Quote(node.Name), python.Hint(node.Name, known))
	}
	return found
}
