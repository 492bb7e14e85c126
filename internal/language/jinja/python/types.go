package python

import (
	"slices"

	"brine/internal/value"
)

// Tuple is a sequence that cannot change.
type Tuple struct {
	Items []value.Value
	// Fields, if set, names the items.
	Fields []string
}

// Range is the result of range().
type Range struct {
	Start, Stop, Step int64
	length            int
}

// ViewKind says what a View shows.
type ViewKind string

// The kinds of view. A set is the keys of a map that nothing else holds.
const (
	Keys   ViewKind = "dict_keys"
	Values ViewKind = "dict_values"
	Pairs  ViewKind = "dict_items"
	Set    ViewKind = "set"
)

// View shows a map as it is now.
type View struct {
	Map  *value.Map
	Kind ViewKind
}

// Generator makes its items on demand, once.
type Generator struct{ next Next }

// Markup is text that needs no more escaping for HTML.
type Markup string

// Object is a value with named members.
type Object interface {
	value.Value
	Member(name string) (value.Value, bool)
}

// Named is an Object that lists its members, for suggestions.
type Named interface{ Names() []string }

// TypeName implements value.Value.
func (*Tuple) TypeName() string { return "tuple" }

// TypeName implements value.Value.
func (*Range) TypeName() string { return "range" }

// TypeName implements value.Value.
func (v *View) TypeName() string { return string(v.Kind) }

// TypeName implements value.Value.
func (*Generator) TypeName() string { return "generator" }

// TypeName implements value.Value.
func (Markup) TypeName() string { return "text" }

// NewList returns a list that owns items.
func (m *Meter) NewList(items []value.Value) *value.List {
	m.GrowList(0, len(items)+1)
	return &value.List{Items: items}
}

// CopyList returns a list with the same items.
func (m *Meter) CopyList(items []value.Value) *value.List { return m.NewList(slices.Clone(items)) }

// NewTuple returns a tuple that owns items.
func (m *Meter) NewTuple(items ...value.Value) *Tuple {
	m.GrowList(0, len(items)+2)
	return &Tuple{Items: items}
}

// Append adds an item to a list.
func (m *Meter) Append(list *value.List, item value.Value) {
	m.GrowList(len(list.Items), 1)
	list.Items = append(list.Items, item)
}

// NewRange returns the integers from start up to stop.
func NewRange(start, stop, step int64) *Range {
	var length uint64
	switch {
	case step == 0:
		Fail("the step of a range cannot be zero")
	case step > 0 && start < stop:
		length = (uint64(stop-start)-1)/uint64(step) + 1
	case step < 0 && start > stop:
		length = (uint64(start-stop)-1)/uint64(-step) + 1
	}
	if length > MaxRange {
		exceed("a range would have more than %d items", MaxRange)
	}
	return &Range{start, stop, step, int(length)}
}

func (r *Range) at(index int) value.Value { return value.Int(r.Start + int64(index)*r.Step) }

// AsText reads Text or Markup.
func AsText(v value.Value) (string, bool) {
	switch v := v.(type) {
	case value.Text:
		return string(v), true
	case Markup:
		return string(v), true
	}
	return "", false
}

// AsInt reads an integer or a boolean.
func AsInt(v value.Value) (int64, bool) {
	switch v := v.(type) {
	case value.Int:
		return int64(v), true
	case value.Bool:
		if v {
			return 1, true
		}
		return 0, true
	}
	return 0, false
}

// AsFloat reads any number.
func AsFloat(v value.Value) (float64, bool) {
	if number, ok := v.(value.Float); ok {
		return float64(number), true
	}
	whole, ok := AsInt(v)
	return float64(whole), ok
}

// IsNone reports whether v is none, or an argument that was left out.
func IsNone(v value.Value) bool {
	_, none := v.(value.None)
	return none || v == nil
}

// Truthy reports whether v counts as true.
func Truthy(v value.Value) bool {
	switch v := v.(type) {
	case value.Bool:
		return bool(v)
	case *Undefined:
		return !isBlank(v)
	case Markup:
		return v != ""
	case *Tuple:
		return len(v.Items) > 0
	case *Range:
		return v.length > 0
	case *View:
		return v.Map.Len() > 0
	}
	return value.Truthy(v)
}
