package output

import "brine/internal/value"

// Deferred is a member of a document that is built only while it is printed, so that a
// document of many large members never is in memory whole. JSON and YAML take one at any
// depth, and Table as a row. The other formats print each answer as it comes.
type Deferred func() value.Value

// TypeName implements value.Value.
func (Deferred) TypeName() string { return "deferred" }

func built(v value.Value) value.Value {
	if build, deferred := v.(Deferred); deferred {
		return build()
	}
	return v
}

// resolve is built, in the form that the JSON and YAML writers take.
func resolve(v value.Value) (value.Value, error) { return built(v), nil }
