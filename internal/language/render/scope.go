// Package render turns SLS files and file templates into data and text, with Salt's variables, filters
// and functions. It starts no program and opens no file itself: a template reaches only what its Scope holds.
//
// Fill in a Scope for one minion. Then call Document for an SLS, Text for a file template, or Sealed for
// a template whose variables are not trusted. Salt's filters are in package filters, and its functions
// under internal/module. Package taint explains foreign text.
package render

import (
	"context"
	"fmt"

	"github.com/rs/zerolog"

	"brine/internal/language/jinja"
	"brine/internal/language/render/filters"
	"brine/internal/language/render/taint"
	"brine/internal/value"
)

// Files is a tree of templates in environments. Paths have slashes.
type Files interface {
	// Envs returns the environments, in the configured order.
	Envs(ctx context.Context) ([]string, error)
	// Read returns a file's bytes. If there is none, the error is fs.ErrNotExist.
	Read(ctx context.Context, env, path string) ([]byte, error)
	// List returns the sorted paths that start with prefix. A folder's ends with a slash.
	List(ctx context.Context, env, prefix string) ([]string, error)
}

// Host has the functions that need more than a Scope, such as cmd.run.
type Host interface {
	Has(name string) bool
	// Call takes plain values. A return code other than 0 is no error.
	Call(
		ctx context.Context, name string, args []value.Value, keywords *value.Map,
	) (result value.Value, retcode int, err error)
}

// Job is what a minion does for a function that it runs as a job. The same function in a template
// gets these services by calling itself through the Host.
type Job struct {
	// RenderPillar has the pillar rendered anew, and lays override over it. Empty names mean the minion's environments.
	RenderPillar func(ctx context.Context, saltEnv, pillarEnv string, override *value.Map) (*value.Map, error)
	// ReadFile returns the content of a salt:// URL, or of a file on the minion.
	ReadFile func(ctx context.Context, source, env string) (string, error)
}

// Scope is all that the templates of one run see, for one minion. Templates may
// change its maps, so they are its own. One goroutine uses it at a time.
type Scope struct {
	ID                   string
	Grains, Pillar, Opts *value.Map
	// Env is the environment of a path that names none.
	Env        string
	Nodegroups map[string]value.Value
	Files      Files
	// Functions returns pillar.get and its like, by name. Every scope that runs a template
	// needs it: set it to Functions of brine/internal/module/all.
	Functions func() map[string]*Function
	// Host is nil on the master and in lint.
	Host Host
	// Job is nil for templates. It is set if a minion has opened the scope only to run one of Functions as a job.
	Job *Job
	// Cache, if set, keeps parsed templates between scopes.
	Cache *Cache
	Log   zerolog.Logger
	// MaxYAMLMarks, if set, lowers yamlvalue.MaxMarks for each document, and with it the memory that one can take.
	MaxYAMLMarks int

	// filters and tests are bound to this scope on first use.
	filters, tests map[string]jinja.Func
	// modules has the x of every function x.y, from the first salt.x on.
	modules map[string]bool
	// filterHost is made on first use, by forFilters.
	filterHost *filters.Host
	// nesting counts the renders that are under way, one inside the other.
	nesting int
	// seal is set during Sealed.
	seal *seal
	// foreign is made on first use.
	foreign *taint.Store
	// unmarkedMinion is set from DistrustMinion until the grains have been marked.
	unmarkedMinion bool
	// logged counts the bytes that the scope's templates have written to the log.
	logged int
}

// File names a template.
type File struct {
	Env, Path string
	// SLS is the dotted name of the SLS that it is, or that asked for it.
	SLS string
}

// Place is a line of a file. Line is 0 for the whole file.
type Place struct {
	Env, Path string
	Line      int
}

// String returns PATH:LINE, after "ENV:" unless that is base.
func (p Place) String() string {
	text := p.Path
	if p.Env != "" && p.Env != "base" {
		text = p.Env + ":" + text
	}
	if p.Line > 0 {
		text = fmt.Sprintf("%s:%d", text, p.Line)
	}
	return text
}

// Error is an error with the file and line that caused it.
type Error struct {
	Place Place
	Cause error
}

func (e *Error) Error() string { return e.Place.String() + ": " + e.Cause.Error() }
func (e *Error) Unwrap() error { return e.Cause }
