// Package render turns SLS files and file templates into data and text, with
// Salt's variables, filters and functions. It starts no program and opens no
// file itself: a template reaches only what its Scope holds.
package render

import (
	"context"
	"errors"
	"fmt"

	"github.com/rs/zerolog"

	"brine/internal/function"
	"brine/internal/value"
	"brine/internal/yamlvalue"
)

var errPending = errors.New("render: not written yet")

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
	Call(ctx context.Context, name string, args []value.Value, keywords *value.Map) (result value.Value, retcode int, err error)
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
	// Host is nil on the master and in lint.
	Host Host
	// Cache, if set, keeps parsed templates between scopes.
	Cache *Cache
	Log   zerolog.Logger
}

// Cache keeps a bounded number of parsed templates, by name and content, for any
// number of goroutines. The zero value is ready.
type Cache struct{}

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

// Error is a fault at a place.
type Error struct {
	Place Place
	Cause error
}

func (e *Error) Error() string { return e.Place.String() + ": " + e.Cause.Error() }
func (e *Error) Unwrap() error { return e.Cause }

// Document is a rendered SLS. The Value of an empty one's Root is None.
type Document struct {
	File File
	Root *yamlvalue.Node
}

// Place returns the line of the template that wrote a node.
func (d *Document) Place(node *yamlvalue.Node) Place {
	return Place{d.File.Env, d.File.Path, node.Line}
}

// Locate finds a/b.sls or a/b/init.sls for the name a.b. If there is neither, the error is fs.ErrNotExist.
func (s *Scope) Locate(ctx context.Context, env, sls string) (File, error) { return File{}, errPending }

// Names returns the sorted SLS names of an environment that match a glob.
func (s *Scope) Names(ctx context.Context, env, pattern string) ([]string, error) {
	return nil, errPending
}

// Include returns the full name of an SLS that f includes, which may start with dots.
func (f File) Include(name string) (string, error) { return "", errPending }

// Document reads a file and passes it through its renderers: jinja and yaml, unless
// its first line names others. variables may be nil. Every fault of the file is an *Error.
func (s *Scope) Document(ctx context.Context, file File, variables *value.Map) (*Document, error) {
	return nil, errPending
}

// Text renders source as a Jinja template, and keeps its kind of line ending. file says
// where it came from, for errors and relative imports. variables may be nil.
func (s *Scope) Text(ctx context.Context, file File, source []byte, variables *value.Map) (string, error) {
	return "", errPending
}

// Has reports whether Call knows a function.
func (s *Scope) Has(name string) bool { return s.Host != nil && s.Host.Has(name) }

// Call runs one of Functions, or else the Host's function.
func (s *Scope) Call(ctx context.Context, name string, args []value.Value, keywords *value.Map) (result value.Value, retcode int, err error) {
	return s.Host.Call(ctx, name, args, keywords)
}

// Function needs nothing but a Scope, so it works on the master too.
type Function struct {
	function.Spec
	// UsesPillar marks a function that reads Scope.Pillar.
	UsesPillar bool
	Run        func(ctx context.Context, scope *Scope, args function.Args) (value.Value, error)
}

// Functions returns pillar.get, grains.filter_by and their like.
func Functions() []Function { return nil }

// MergeStrategy is one of Salt's ways to merge maps: smart, recurse, overwrite, list or none.
type MergeStrategy string

// Merge lays over on base, and changes neither.
func Merge(base, over *value.Map, strategy MergeStrategy, mergeLists bool) (*value.Map, error) {
	return nil, errPending
}

// Serialize writes v as "yaml" or "json", as slsutil.serialize does. options may be nil.
func Serialize(format string, v value.Value, options *value.Map) (string, error) {
	return "", errPending
}
