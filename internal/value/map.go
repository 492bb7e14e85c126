package value

import (
	"iter"
	"slices"
)

// indexFrom is the size from which a hash index beats a linear search.
const indexFrom = 12

// Map is a mapping that keeps its keys in the order they were first set. Keys
// are scalars. A nil *Map reads as empty, and reading never changes a Map, so
// many goroutines may read one.
type Map struct {
	entries []entry
	// aids is nil for most maps, which keeps them small.
	aids *aids
}

type aids struct {
	index map[Value]int
	watch func(key Value)
}

// Watch has note called with each key that is looked up in m, found or not, and with nil
// when m is counted or read as a whole. A clone is not watched.
func (m *Map) Watch(note func(key Value)) { m.needAids().watch = note }

// Watched reports whether Watch has been called.
func (m *Map) Watched() bool { return m != nil && m.aids != nil && m.aids.watch != nil }

func (m *Map) needAids() *aids {
	if m.aids == nil {
		m.aids = &aids{}
	}
	return m.aids
}

func (m *Map) indexed() bool { return m.aids != nil && m.aids.index != nil }

type entry struct {
	key, item Value
}

// NewMap returns an empty map.
func NewMap() *Map { return &Map{} }

// TypeName implements Value.
func (*Map) TypeName() string { return "map" }

// IsScalar reports whether v can be a key.
func IsScalar(v Value) bool {
	switch v.(type) {
	case None, Bool, Int, Float, Text, Bytes:
		return true
	default:
		return false
	}
}

// Len returns the number of entries.
func (m *Map) Len() int {
	if m.Watched() {
		m.aids.watch(nil)
	}
	return m.Size()
}

// Size is Len for a caller that only estimates memory use. It does not notify a watcher.
func (m *Map) Size() int {
	if m == nil {
		return 0
	}
	return len(m.entries)
}

// Get returns the value under a text key.
func (m *Map) Get(key string) (Value, bool) { return m.Lookup(Text(key)) }

// Lookup returns the value under a key of any type.
func (m *Map) Lookup(key Value) (Value, bool) {
	if m.Watched() {
		m.aids.watch(key)
	}
	at := m.position(key)
	if at < 0 {
		return nil, false
	}
	return m.entries[at].item, true
}

// Set stores item under a text key, and returns m so that calls can be chained.
func (m *Map) Set(key string, item Value) *Map {
	m.Put(Text(key), item)
	return m
}

// Put stores item under a key of any type. A key that exists keeps its place.
func (m *Map) Put(key, item Value) {
	if at := m.position(key); at >= 0 {
		m.entries[at].item = item
		return
	}
	m.entries = append(m.entries, entry{key, item})
	if m.indexed() {
		m.aids.index[key] = len(m.entries) - 1
	} else {
		m.reindex()
	}
}

// Delete removes a key and reports whether it was there.
func (m *Map) Delete(key Value) bool {
	at := m.position(key)
	if at < 0 {
		return false
	}
	m.entries = slices.Delete(m.entries, at, at+1)
	m.reindex()
	return true
}

// All yields the entries in order.
func (m *Map) All() iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		for i := 0; i < m.Len(); i++ {
			if !yield(m.entries[i].key, m.entries[i].item) {
				return
			}
		}
	}
}

// Clone returns a copy that shares no list or map with m.
func (m *Map) Clone() *Map {
	clone := &Map{entries: make([]entry, 0, m.Len())}
	for key, item := range m.All() {
		clone.entries = append(clone.entries, entry{key, Clone(item)})
	}
	clone.reindex()
	return clone
}

func (m *Map) position(key Value) int {
	if m == nil {
		return -1
	}
	if !m.indexed() {
		return slices.IndexFunc(m.entries, func(e entry) bool { return e.key == key })
	}
	if at, found := m.aids.index[key]; found {
		return at
	}
	return -1
}

func (m *Map) reindex() {
	if m.indexed() {
		m.aids.index = nil
	}
	if len(m.entries) < indexFrom {
		return
	}
	index := make(map[Value]int, len(m.entries))
	for at, e := range m.entries {
		index[e.key] = at
	}
	m.needAids().index = index
}
