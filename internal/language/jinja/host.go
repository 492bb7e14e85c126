package jinja

import (
	"context"
	"slices"

	"brine/internal/language/jinja/python"
	"brine/internal/value"
)

// Besides the types of package value, a Func may be given a tuple, a range, a view of a
// map, a generator, a macro or an undefined value, also inside a list or a map, and a list
// may hold itself. The functions here deal with all of those. The ones that take a ctx
// count against the limits of the render that it comes from, if any.

// ErrLimit is the cause of every refusal for size, depth or work.
var ErrLimit = python.ErrLimit

// MaxText is the length in bytes of the longest text, and of the longest output.
const MaxText = python.MaxText

func metered[T any](ctx context.Context, work func(*python.Meter) T) (result T, err error) {
	meter := python.MeterOf(ctx)
	err = meter.Try(ctx, func() { result = work(meter) })
	return result, err
}

// Charge counts a Func's own work and memory, best before it spends them. A step is some
// 30 ns. A call is already charged for the length of its arguments and result, but not for what is inside them.
func Charge(ctx context.Context, steps, bytes int) error {
	meter := python.MeterOf(ctx)
	return meter.Try(ctx, func() { meter.Charge(steps, bytes) })
}

// WithBudget returns a context under which all renders and charges count together, against the limits of one
// render. It is for one goroutine at a time.
func WithBudget(ctx context.Context) context.Context { return python.WithMeter(ctx) }

// IsPlain reports whether v has one of the types of package value. Its members may still have others.
func IsPlain(v value.Value) bool {
	switch v.(type) {
	case *value.List, *value.Map:
		return true
	default:
		return value.IsScalar(v)
	}
}

// Plain returns a deep copy of v that has only the eight types of package value:
// a tuple, a range or a view becomes a list. Undefined, a function, a cycle and
// a value past the limits of package value are errors.
func Plain(v value.Value) (value.Value, error) { return PlainContext(context.Background(), v) }

// PlainContext is Plain for a Func, which a template may call in a loop.
func PlainContext(ctx context.Context, v value.Value) (value.Value, error) {
	return metered(ctx, func(m *python.Meter) value.Value { return m.Plain(v) })
}

// Defined returns nil, or if v is undefined, the error that names it.
func Defined(v value.Value) error {
	if undefined, ok := v.(*python.Undefined); ok {
		return undefined.Err()
	}
	return nil
}

// IsUndefined reports whether v is a variable or a member that is not there.
func IsUndefined(v value.Value) bool {
	_, undefined := v.(*python.Undefined)
	return undefined
}

// Truthy reports whether v counts as true in a condition.
func Truthy(ctx context.Context, v value.Value) (bool, error) {
	return metered(ctx, func(*python.Meter) bool { return python.Truthy(v) })
}

// Str prints v as {{ v }} does.
func Str(ctx context.Context, v value.Value) (string, error) {
	return metered(ctx, func(m *python.Meter) string { return m.Str(v) })
}

// Equal is a == b in a template, where 1, 1.0 and true are equal.
func Equal(ctx context.Context, a, b value.Value) (bool, error) {
	return metered(ctx, func(m *python.Meter) bool { return m.Equal(a, b) })
}

// Less is a < b in a template.
func Less(ctx context.Context, a, b value.Value) (bool, error) {
	return metered(ctx, func(m *python.Meter) bool { return m.Less(a, b) })
}

// Items returns what a loop over v would see, in a new slice.
func Items(ctx context.Context, v value.Value) ([]value.Value, error) {
	return metered(ctx, func(m *python.Meter) []value.Value { return m.CopyList(m.Items(v)).Items })
}

// Dict makes a map as dict() does. It is a Func.
func Dict(ctx context.Context, args []value.Value, keywords *value.Map) (value.Value, error) {
	return metered(ctx, func(m *python.Meter) value.Value {
		call := python.Call{Meter: m, Name: "dict", Args: args, Keywords: keywords}
		return call.Fill(m.NewMap())
	})
}

// NewTuple returns a tuple of the given items.
func NewTuple(items ...value.Value) value.Value { return &python.Tuple{Items: slices.Clone(items)} }
