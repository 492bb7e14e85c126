// Package jinja is the Jinja2 template language, working on the types of package value.
//
// Call Parse once, and Environment.Render for each use. It follows Jinja2 3.1 in a
// sandbox, with strict undefined values and the do and loopcontrols extensions. Salt's
// variables, filters and functions are added by package render.
//
// Package syntax parses, package python gives values their behaviour and counts the work,
// package filters has the built-in filters and tests, and this one evaluates.
package jinja

import (
	"context"
	"fmt"

	"brine/internal/language/jinja/python"
	"brine/internal/language/jinja/syntax"
	"brine/internal/value"
)

// MaxSource is the length in bytes of the longest template.
const MaxSource = syntax.MaxSource

// Syntax holds the settings that change how a template is read.
type Syntax struct {
	TrimBlocks, LstripBlocks, KeepTrailingNewline bool
}

// Template is parsed once, and may then be rendered by many goroutines.
type Template struct {
	name string
	size int
	tree *syntax.Tree
}

// Parse reads a template. Every error is an *Error.
func Parse(name, source string, settings Syntax) (*Template, error) {
	tree, fault := syntax.Parse(source, syntax.Options(settings))
	if fault != nil {
		return nil, &Error{name, fault.Line, fault}
	}
	return &Template{name, len(source), tree}, nil
}

// Func is a function, a filter or a test that the host provides. A filter or a
// test gets its subject first. Lists and maps arrive as the template holds them,
// so a change in place is seen by it. keywords is never nil.
//
//	func(ctx context.Context, args []value.Value, keywords *value.Map) (value.Value, error)
type Func = python.Func

// Object is a value whose members the host makes on demand, for x.name,
// x['name'] and 'name' in x. If it has the method Names() []string, an error suggests the nearest.
type Object interface {
	value.Value
	Member(name string) (value.Value, bool)
}

// Environment is what templates can reach, beyond Jinja's own filters, tests and globals.
type Environment struct {
	// Load returns the template that the template named from imports or includes. If there is none, the error
	// is fs.ErrNotExist. Within one Render, templates are told apart by their names.
	Load func(ctx context.Context, name, from string) (*Template, error)
	// Filters and Tests add to the built-in ones, or replace them. The tags
	// import_X and load_X, for yaml, json and text, use the filter load_X.
	Filters, Tests map[string]Func
	// Globals are seen by every template, also one imported without context.
	Globals *value.Map
	// Imported, if set, gives the variables that differ inside an imported template,
	// by the name that it was parsed with. As in Salt, one that is imported or included
	// with context does not get them: it sees those of the template that asked for it.
	Imported func(name string) *value.Map
	// Taint, if set, replaces untrusted values in the output with placeholders.
	Taint *TaintHooks
}

// Render evaluates a template. A Render within a Func, under the ctx that the
// Func was given, counts against the limits of the outer one. Every error is an *Error.
func (e *Environment) Render(ctx context.Context, template *Template, variables *value.Map) (Output, error) {
	r := &renderer{Meter: python.MeterOf(ctx), env: e, out: &writer{}, at: place{template, 1}}
	err := r.Try(ctx, func() {
		r.Enter()
		r.run(template, &layer{variables, r.globals()})
	})
	if err != nil {
		return Output{}, r.locate(err)
	}
	return r.out.output(), nil
}

// Error is an error at a line of a template.
type Error struct {
	Template string
	Line     int
	Cause    error
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %v", e.Template, e.Line, e.Cause) }
func (e *Error) Unwrap() error { return e.Cause }
