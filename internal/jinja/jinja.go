// Package jinja is the Jinja2 template language over the shared value model.
package jinja

import (
	"context"
	"errors"
	"fmt"

	"brine/internal/jinja/python"
	"brine/internal/value"
)

var errPending = errors.New("jinja: not written yet")

// Syntax holds the settings that change how a template is read.
type Syntax struct {
	TrimBlocks, LstripBlocks, KeepTrailingNewline bool
}

// Template is parsed once, and may then be rendered by many goroutines.
type Template struct{}

// Parse reads a template. Every error is an *Error.
func Parse(name, source string, syntax Syntax) (*Template, error) { return nil, errPending }

// Func is a function, a filter or a test that the host provides. A filter or a
// test gets its subject first. Lists and maps arrive as the template holds them,
// so a change in place is seen by it. keywords is never nil.
//
//	func(ctx context.Context, args []value.Value, keywords *value.Map) (value.Value, error)
type Func = python.Func

// Object is a value whose members the host makes on demand, for x.name,
// x['name'] and 'name' in x.
type Object interface {
	value.Value
	Member(name string) (value.Value, bool)
}

// Environment is what templates can reach, beyond Jinja's own filters, tests and globals.
type Environment struct {
	// Load finds the template that the template named from asks for. If there
	// is none, the error is fs.ErrNotExist.
	Load func(ctx context.Context, name, from string) (*Template, error)
	// Filters and Tests add to the built-in ones, or replace them. The tags
	// import_X and load_X, for yaml, json and text, use the filter load_X.
	Filters, Tests map[string]Func
	// Globals are seen by every template, also one imported without context.
	Globals *value.Map
	// Imported, if set, gives the variables that differ inside an imported template.
	Imported func(name string) *value.Map
}

// Render evaluates a template. A Render within a Func, under the ctx that the
// Func was given, counts against the limits of the outer one.
func (e *Environment) Render(ctx context.Context, template *Template, variables *value.Map) (Output, error) {
	return Output{}, errPending
}

// Output is a rendered template.
type Output struct {
	Text string
}

// Origin returns the template and line that wrote a line of Text. Lines count from 1.
func (o Output) Origin(line int) (template string, templateLine int) { return "", line }

// Error is a fault at a line of a template.
type Error struct {
	Template string
	Line     int
	Cause    error
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %v", e.Template, e.Line, e.Cause) }
func (e *Error) Unwrap() error { return e.Cause }

// UseKind says what a Use names.
type UseKind int

// The kinds of use.
const (
	// UseFilter and UseTest leave out the built-in ones.
	UseFilter UseKind = iota
	UseTest
	// UseTemplate is a template that is imported, included or extended by a constant name.
	UseTemplate
	// UseMember is a path of constant members from a variable, such as "salt.pillar.get" for
	// both salt['pillar.get'] and salt.pillar.get.
	UseMember
)

// Use is something that a template refers to, in any of its branches.
type Use struct {
	Kind UseKind
	Name string
	Line int
}

// Uses lists what a template refers to, without evaluating it.
func (t *Template) Uses() []Use { return nil }
