package sls

import (
	"errors"
	"slices"
	"strings"

	"brine/internal/function"
	"brine/internal/language/render"
	"brine/internal/suggest"
	"brine/internal/value"
)

// State is a chunk that has been checked against its function.
type State struct {
	*Chunk
	Controls
	// Arguments are those for the state's function. They may hold slots. Other states
	// share them, so do not change them.
	Arguments *value.Map
	// Calls has the execution functions that its guards and slots name.
	Calls []Call
	// Warnings are the findings about it that are not fatal.
	Warnings []string
	// HasBadValue is set if the arguments cannot be bound, which is not fatal for a state that may be skipped.
	HasBadValue bool
}

// Call is a use of an execution function.
type Call struct {
	Function string
	Place    render.Place
}

type checker struct {
	specs map[string]*function.Spec
	// names has the names of all state functions, and common the arguments that every state takes.
	names, common []string
	findings      []Finding
	reported      map[string]bool
}

func newChecker(specs []*function.Spec) *checker {
	c := &checker{specs: map[string]*function.Spec{}, common: commonArguments(), reported: map[string]bool{}}
	for _, spec := range specs {
		c.specs[spec.Name] = spec
		c.names = append(c.names, spec.Name)
	}
	return c
}

// report adds a finding unless it is a duplicate, as `names` and loops in templates produce.
func (c *checker) report(finding Finding) {
	if text := finding.String(); !c.reported[text] {
		c.reported[text] = true
		c.findings = append(c.findings, finding)
	}
}

// reader turns one Chunk into a State.
type reader struct {
	*State
	spec     *function.Spec
	findings []Finding
}

func (c *checker) check(chunk *Chunk) *State {
	r := &reader{State: &State{Chunk: chunk}, spec: c.specs[chunk.FullFunction()],
		findings: slices.Clone(chunk.findings)}
	if r.spec == nil {
		r.findings = append(r.findings, c.unknownFunction(chunk))
	} else {
		r.sift(r.separate(), c.common)
	}
	for _, finding := range r.findings {
		if c.report(finding); !finding.Fatal {
			r.Warnings = append(r.Warnings, finding.String())
		}
	}
	return r.State
}

func (c *checker) unknownFunction(chunk *Chunk) Finding {
	name := chunk.FullFunction()
	if nearest, found := suggest.Nearest(name, c.names); found {
		return fault(UnknownFunction, chunk.Place, "there is no state function %.80s; did you mean %s?", name, nearest)
	}
	return fault(UnknownFunction, chunk.Place, "there is no state function %.80s", name)
}

func (r *reader) refuse(arg *argument, format string, args ...any) {
	r.findings = append(r.findings, fault(BadArgument, arg.place, format, args...))
}

func (r *reader) warn(arg *argument, format string, args ...any) {
	r.findings = append(r.findings, warning(BadArgument, arg.place, format, args...))
}

// claims reports whether the state's function declares an argument itself, so that the engine must leave it alone.
func (r *reader) claims(name string) bool {
	// In module.run's older syntax, name is the function to call, and these two are passed on to it.
	if r.Module == "module" && (name == "saltenv" || name == "runas") {
		return !slices.ContainsFunc(r.arguments, func(arg argument) bool { return strings.Contains(arg.name, ".") })
	}
	return r.spec.Param(name) != nil || r.spec.Refusal(name) != nil
}

// separate reads the arguments that the engine handles, such as onlyif, and returns those left for the function.
func (r *reader) separate() *value.Map {
	others := value.NewMap().Set("name", value.Text(r.Name))
	for at := range r.arguments {
		arg := &r.arguments[at]
		_, reversed, isRequisite := requisiteNamed(arg.name)
		switch last := r.arguments.find(arg.name); {
		case isRequisite && reversed || arg.name == "use":
		case last != arg:
			if !value.Equal(arg.value, last.value) {
				r.warn(arg, "%.80s is given again below, so this one is ignored", arg.name)
			}
		case isRequisite || arg.name == "name" || arg.name == "order":
		case r.claims(arg.name) || !r.control(arg):
			others.Set(arg.name, arg.value)
		}
	}
	r.takeCommandOptions(others)
	return others
}

func (r *reader) sift(given *value.Map, common []string) {
	var findings []function.Finding
	r.Arguments, findings = r.spec.Sift(given, common)
	for _, finding := range findings {
		r.findings = append(r.findings,
			Finding{BadArgument, r.placeOf(finding.Argument), errors.New(finding.Text), finding.Fatal})
	}
	calls := len(r.Calls)
	for name, item := range r.Arguments.All() {
		r.noteSlots(item, r.placeOf(value.Str(name)))
	}
	// A slot gets its value only when the state runs, so until then the arguments cannot be bound as a whole.
	var unbound error
	if len(r.Calls) == calls {
		if _, unbound = Bind(r.spec, r.Arguments); unbound == nil {
			return
		}
	}
	report := fault
	if r.mayBeSkipped() && r.hasRightTypes() {
		// Formulas leave a value empty when the state is not to run. If it does run, it fails at its turn.
		report, r.HasBadValue = warning, unbound != nil
	}
	// Report each bad value at its own line. Any other error is about the state as a whole.
	for name, item := range r.Arguments.All() {
		if err := CheckValue(r.spec, value.Str(name), item); err != nil {
			r.findings, unbound = append(r.findings, report(BadArgument, r.placeOf(value.Str(name)), "%w", err)), nil
		}
	}
	if unbound != nil {
		r.findings = append(r.findings, report(BadArgument, r.Place, "%w", unbound))
	}
}

// mayBeSkipped reports whether a condition or a trigger decides if the state's function is called at all.
func (r *reader) mayBeSkipped() bool {
	triggered := slices.ContainsFunc(r.Links, func(link Link) bool {
		return link.Requisite.IsOnFail() || slices.Contains([]Requisite{OnChanges, OnChangesAny, Prereq}, link.Requisite)
	})
	return triggered || len(r.OnlyIf)+len(r.Unless)+len(r.Creates) > 0 || r.spec.Is(function.OnlyReacts)
}

// hasRightTypes reports whether the arguments would bind but for the rules on their values.
func (r *reader) hasRightTypes() bool {
	types := &function.Spec{Options: slices.Clone(r.spec.Options), Keywords: r.spec.Keywords}
	for i := range types.Options {
		types.Options[i].Rules = function.Rules{}
	}
	_, err := types.BindValues(nil, r.Arguments)
	return err == nil
}

func (r *reader) placeOf(name string) render.Place {
	if arg := r.arguments.find(name); arg != nil {
		return arg.place
	}
	return r.Place
}

// CheckValue checks one argument of a state against its parameter's type and rules.
// It accepts a name that is no parameter, and a value that holds a slot.
func CheckValue(spec *function.Spec, name string, item value.Value) error {
	param, hasSlot := spec.Param(name), false
	replaceSlots(item, slotDepth, func(string) value.Value {
		hasSlot = true
		return value.None{}
	})
	if param == nil || hasSlot {
		return nil
	}
	alone := *param
	alone.RequiredUnless = nil
	_, err := Bind(&function.Spec{Name: spec.Name, Options: []function.Param{alone}}, value.NewMap().Set(name, item))
	return err
}

// Bind binds a state's arguments. It drops the usage line from an error, since that describes a command line.
func Bind(spec *function.Spec, arguments *value.Map) (function.Args, error) {
	args, err := spec.BindValues(nil, arguments)
	if err != nil {
		text, _, _ := strings.Cut(err.Error(), "\nusage: ")
		return args, errors.New(text)
	}
	return args, nil
}
