package output

import (
	"cmp"
	"slices"
	"strings"

	"brine/internal/value"
)

func textOf(v value.Value) (string, bool) {
	switch v := v.(type) {
	case value.Text:
		return string(v), true
	case value.Bytes:
		return string(v), true
	default:
		return "", false
	}
}

// show is value.Str, except that bytes stay bytes.
func show(v value.Value) string {
	if text, ok := textOf(v); ok {
		return text
	}
	return value.Str(v)
}

type entry struct {
	key, item value.Value
}

// sortedEntries puts keys that are numbers first, by size, and the rest by name.
func sortedEntries(m *value.Map) []entry {
	entries := make([]entry, 0, m.Len())
	for key, item := range m.All() {
		entries = append(entries, entry{key, item})
	}
	slices.SortStableFunc(entries, func(a, b entry) int {
		first, firstIsNumber := numberOf(a.key)
		second, secondIsNumber := numberOf(b.key)
		switch {
		case firstIsNumber && secondIsNumber:
			return cmp.Compare(first, second)
		case firstIsNumber:
			return -1
		case secondIsNumber:
			return 1
		default:
			return strings.Compare(show(a.key), show(b.key))
		}
	})
	return entries
}

func numberOf(v value.Value) (float64, bool) {
	switch v := v.(type) {
	case value.Int:
		return float64(v), true
	case value.Float:
		return float64(v), true
	default:
		return 0, false
	}
}
