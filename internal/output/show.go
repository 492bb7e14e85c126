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

// sortedEntries puts keys that are numbers first, by size, and the rest by name.
func sortedEntries(m *value.Map) []value.Entry {
	entries := m.Entries()
	slices.SortStableFunc(entries, func(a, b value.Entry) int {
		first, firstIsNumber := numberOf(a.Key)
		second, secondIsNumber := numberOf(b.Key)
		switch {
		case firstIsNumber && secondIsNumber:
			return cmp.Compare(first, second)
		case firstIsNumber:
			return -1
		case secondIsNumber:
			return 1
		default:
			return strings.Compare(value.AsText(a.Key), value.AsText(b.Key))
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
