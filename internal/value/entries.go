package value

import (
	"cmp"
	"slices"
)

// Entry is one key of a Map with its item.
type Entry struct {
	Key, Item Value
}

// Entries returns a copy of the entries, in their order.
func (m *Map) Entries() []Entry {
	entries := make([]Entry, 0, m.Len())
	for key, item := range m.All() {
		entries = append(entries, Entry{key, item})
	}
	return entries
}

// SortedEntries returns the entries sorted by key, if Python can compare the
// keys: they are all text, or all numbers. Otherwise they keep their order.
func (m *Map) SortedEntries() []Entry {
	entries := m.Entries()
	texts, numbers := 0, 0
	for _, e := range entries {
		switch e.Key.(type) {
		case Text:
			texts++
		case Bool, Int, Float:
			numbers++
		}
	}
	switch len(entries) {
	case texts:
		slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Key.(Text), b.Key.(Text)) })
	case numbers:
		slices.SortStableFunc(entries, func(a, b Entry) int {
			// Large integers that differ may be equal as floats.
			wholeA, _ := a.Key.(Int)
			wholeB, _ := b.Key.(Int)
			return cmp.Or(cmp.Compare(keyAsFloat(a.Key), keyAsFloat(b.Key)), cmp.Compare(wholeA, wholeB))
		})
	}
	return entries
}

func keyAsFloat(key Value) float64 {
	switch key := key.(type) {
	case Int:
		return float64(key)
	case Float:
		return float64(key)
	}
	if Truthy(key) {
		return 1
	}
	return 0
}
