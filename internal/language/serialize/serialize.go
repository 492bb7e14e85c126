// Package serialize writes values as YAML and JSON with the very bytes that Salt
// writes, so that a managed file does not change when its fleet migrates. That
// is why it uses no library's layout, which may differ in the next version.
//
// It takes values as a template holds them: they may share parts, or hold tuples.
package serialize

import (
	"cmp"
	"fmt"
	"slices"

	"brine/internal/language/jinja"
	"brine/internal/value"
)

// MaxSize bounds what is written, in bytes. Nesting is bounded by value.MaxDepth.
const MaxSize = 32 << 20

var (
	errTooLarge = fmt.Errorf("the result is larger than %d MiB", MaxSize>>20)
	errTooDeep  = fmt.Errorf("lists and maps are nested more than %d deep, or one holds itself", value.MaxDepth)
)

// resolve returns v as one of the types of package value. Its members may still be others.
func resolve(v value.Value) (value.Value, error) {
	switch v.(type) {
	case *value.List, *value.Map:
		return v, nil
	}
	if value.IsScalar(v) {
		return v, nil
	}
	return jinja.Plain(v)
}

type entry struct {
	key, item value.Value
}

// entriesOf sorts only keys that Python can compare: all text, or all numbers.
func entriesOf(m *value.Map, sorted bool) []entry {
	entries := make([]entry, 0, m.Len())
	texts, numbers := 0, 0
	for key, item := range m.All() {
		entries = append(entries, entry{key, item})
		switch key.(type) {
		case value.Text:
			texts++
		case value.Bool, value.Int, value.Float:
			numbers++
		}
	}
	switch {
	case sorted && texts == len(entries):
		slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.key.(value.Text), b.key.(value.Text)) })
	case sorted && numbers == len(entries):
		slices.SortStableFunc(entries, func(a, b entry) int { return compareNumbers(a.key, b.key) })
	}
	return entries
}

func compareNumbers(a, b value.Value) int {
	// Large integers that differ may be equal as floats.
	wholeA, _ := a.(value.Int)
	wholeB, _ := b.(value.Int)
	return cmp.Or(cmp.Compare(asFloat(a), asFloat(b)), cmp.Compare(wholeA, wholeB))
}

func asFloat(number value.Value) float64 {
	switch number := number.(type) {
	case value.Int:
		return float64(number)
	case value.Float:
		return float64(number)
	}
	if value.Truthy(number) {
		return 1
	}
	return 0
}
