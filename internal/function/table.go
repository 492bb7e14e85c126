package function

import (
	"context"
	"slices"

	"brine/internal/value"
)

// Function is something that can be called. H is what it works on: a minion's job, a template's scope, or the master.
type Function[H any] struct {
	Spec
	// Run takes arguments that this Spec has bound. When ctx ends, it stops and returns what it has so far.
	Run func(ctx context.Context, host H, args Args) (value.Value, error)
}

// Define returns a function whose parameters are the fields of the struct that A points to.
func Define[H, A any](spec Spec, run func(ctx context.Context, host H, args A) (value.Value, error)) Function[H] {
	return Function[H]{
		Spec: Declare[A](spec),
		Run: func(ctx context.Context, host H, args Args) (value.Value, error) {
			return run(ctx, host, Struct[A](args))
		},
	}
}

// Table is some functions that work on the same kind of host.
type Table[H any] []Function[H]

// Find returns a function, or nil if there is none of that name.
func (t Table[H]) Find(name string) *Function[H] {
	if at := slices.IndexFunc(t, func(f Function[H]) bool { return f.Name == name }); at >= 0 {
		return &t[at]
	}
	return nil
}

// Names returns the functions' names, sorted.
func (t Table[H]) Names() []string {
	names := make([]string, len(t))
	for i := range t {
		names[i] = t[i].Name
	}
	slices.Sort(names)
	return names
}

// Specs returns the functions' descriptions, in the table's order.
func (t Table[H]) Specs() []*Spec {
	specs := make([]*Spec, len(t))
	for i := range t {
		specs[i] = &t[i].Spec
	}
	return specs
}
