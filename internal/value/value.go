// Package value is the one data model behind arguments, results, grains and
// configuration. It follows Python, because Salt's users and their files do:
// maps keep their order, keys need not be text, and text is apart from bytes.
//
// Use a type switch to read a Value. Lists and maps are pointers, so a change
// is seen by every holder; Clone gives a private copy.
package value

import (
	"slices"
	"unicode/utf8"
)

// Value is None, Bool, Int, Float, Text, Bytes, *List or *Map.
type Value interface {
	// TypeName is the word for this kind of value in messages to users.
	TypeName() string
}

// Limits on any value that is decoded from outside the process.
const (
	// MaxDepth bounds nesting, and with it the stack of every recursive walk.
	MaxDepth = 100
	// MaxItems bounds list items and map entries in all, since each costs far
	// more in memory than on the wire.
	MaxItems = 4 << 20
)

type (
	// None is the absence of a value.
	None struct{}
	// Bool is true or false.
	Bool bool
	// Int is a whole number.
	Int int64
	// Float is a number with a fraction.
	Float float64
	// Text is valid UTF-8.
	Text string
	// Bytes is any sequence of bytes. It is a string so that it cannot change
	// and can be a map key.
	Bytes string
)

// List is a sequence of values.
type List struct {
	Items []Value
}

// TypeName implements Value.
func (None) TypeName() string { return "none" }

// TypeName implements Value.
func (Bool) TypeName() string { return "boolean" }

// TypeName implements Value.
func (Int) TypeName() string { return "integer" }

// TypeName implements Value.
func (Float) TypeName() string { return "number" }

// TypeName implements Value.
func (Text) TypeName() string { return "text" }

// TypeName implements Value.
func (Bytes) TypeName() string { return "bytes" }

// TypeName implements Value.
func (*List) TypeName() string { return "list" }

// NewList returns a list of the given items.
func NewList(items ...Value) *List { return &List{Items: items} }

// Items reads an argument that may be a list or a single item. It returns no items for None or nil.
func Items(v Value) []Value {
	switch v := v.(type) {
	case nil, None:
		return nil
	case *List:
		return v.Items
	default:
		return []Value{v}
	}
}

// TextList returns a list with one Text for each string, or Bytes for one that is not UTF-8.
func TextList[S ~string](texts []S) *List {
	list := &List{Items: make([]Value, len(texts))}
	for i, text := range texts {
		list.Items[i] = TextOrBytes(string(text))
	}
	return list
}

// TextOrBytes wraps data from outside, such as a command's output: as Text if
// it is UTF-8, and otherwise as Bytes, so that nothing is replaced.
func TextOrBytes(data string) Value {
	if utf8.ValidString(data) {
		return Text(data)
	}
	return Bytes(data)
}

// Clone returns a copy that shares no list or map with v.
func Clone(v Value) Value {
	switch v := v.(type) {
	case *List:
		clone := &List{Items: make([]Value, len(v.Items))}
		for i, item := range v.Items {
			clone.Items[i] = Clone(item)
		}
		return clone
	case *Map:
		return v.Clone()
	default:
		return v
	}
}

// Equal reports whether two values have the same type and content. The order
// of a map's keys does not count.
func Equal(a, b Value) bool {
	switch a := a.(type) {
	case *List:
		other, ok := b.(*List)
		return ok && slices.EqualFunc(a.Items, other.Items, Equal)
	case *Map:
		other, ok := b.(*Map)
		if !ok || a.Len() != other.Len() {
			return false
		}
		for key, item := range a.All() {
			if otherItem, found := other.Lookup(key); !found || !Equal(item, otherItem) {
				return false
			}
		}
		return true
	default:
		return a == b
	}
}
