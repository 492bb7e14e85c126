package python

import (
	"math"

	"brine/internal/value"
)

// maxKeyItems limits a tuple that is a key, since Go hashes it by recursion.
const maxKeyItems = 100

// tupleKey is a tuple in a form that Go can compare and hash: its last item,
// after the key of those before it. The empty tuple has neither.
type tupleKey struct{ before, last value.Value }

func (tupleKey) TypeName() string { return "tuple" }

// keyOf returns what stands for v in a map, and false if v cannot be a key.
func (m *Meter) keyOf(v value.Value) (value.Value, bool) {
	switch key := v.(type) {
	case value.Text:
		m.Scan(2 * len(key))
	case value.Bytes:
		m.Scan(2 * len(key))
	case Markup:
		return m.keyOf(value.Text(key))
	case value.None, value.Bool, value.Int:
	case value.Float:
		return v, !math.IsNaN(float64(key))
	case *Tuple:
		itemsLeft := maxKeyItems
		return m.tupleKeyOf(key, &itemsLeft)
	default:
		Need(v)
		return nil, false
	}
	return v, true
}

func (m *Meter) tupleKeyOf(tuple *Tuple, itemsLeft *int) (value.Value, bool) {
	if *itemsLeft -= len(tuple.Items); *itemsLeft < 0 {
		exceed("a tuple that is a key has more than %d items", maxKeyItems)
	}
	m.AllocateObject(len(tuple.Items))
	var key value.Value = tupleKey{}
	for _, item := range tuple.Items {
		m.Step(8)
		var ok bool
		if inner, nested := item.(*Tuple); nested {
			item, ok = m.tupleKeyOf(inner, itemsLeft)
		} else {
			item, ok = m.keyOf(item)
		}
		if !ok {
			return nil, false
		}
		if whole, ok := wholeNumber(item); ok {
			item = value.Int(whole)
		}
		key = tupleKey{key, item}
	}
	return key, true
}

// fromKey undoes keyOf.
func (m *Meter) fromKey(key value.Value) value.Value {
	packed, ok := key.(tupleKey)
	if !ok {
		return key
	}
	if packed.before == nil {
		return m.NewTuple()
	}
	tuple := m.fromKey(packed.before).(*Tuple)
	m.GrowList(len(tuple.Items), 1)
	tuple.Items = append(tuple.Items, m.fromKey(packed.last))
	return tuple
}

// wholeNumber returns the integer that v equals, if there is one.
func wholeNumber(v value.Value) (int64, bool) {
	if number, ok := v.(value.Float); ok {
		fits := number >= math.MinInt64 && number < math.MaxInt64 && math.Trunc(float64(number)) == float64(number)
		return int64(number), fits
	}
	return AsInt(v)
}

// find returns the key as the map spells it, and its item or nil. To Python, 1, 1.0 and True are one key.
func (m *Meter) find(entries *value.Map, key value.Value) (spelt, item value.Value) {
	m.Step(1)
	if item, found := entries.Lookup(key); found {
		return key, item
	}
	whole, ok := wholeNumber(key)
	if !ok {
		return key, nil
	}
	m.Step(4)
	for _, other := range [...]value.Value{value.Int(whole), value.Float(whole), value.Bool(whole == 1)} {
		if same, ok := wholeNumber(other); ok && same == whole {
			if item, found := entries.Lookup(other); found {
				return other, item
			}
		}
	}
	return key, nil
}

func (m *Meter) mustKey(v value.Value) value.Value {
	key, ok := m.keyOf(v)
	if !ok {
		Fail("this %s cannot be a key; use text, a number or a tuple of those", v.TypeName())
	}
	return key
}

// Lookup returns the item under a key, or nil.
func (m *Meter) Lookup(entries *value.Map, key value.Value) value.Value {
	_, item := m.find(entries, m.mustKey(key))
	return item
}

// NewMap returns an empty map.
func (m *Meter) NewMap() *value.Map {
	m.GrowList(0, 2)
	return value.NewMap()
}

// Put stores an item under a key.
func (m *Meter) Put(entries *value.Map, key, item value.Value) {
	key, old := m.find(entries, m.mustKey(key))
	if old == nil {
		m.Step(8)
		m.Allocate(entryBytes)
	}
	entries.Put(key, item)
}

// remove takes out a key and returns its item, or nil.
func (m *Meter) remove(entries *value.Map, key value.Value) value.Value {
	key, item := m.find(entries, m.mustKey(key))
	if item == nil {
		return nil
	}
	// The map hashes all its keys again.
	for other := range entries.All() {
		m.keyOf(m.fromKey(other))
		m.Step(1)
	}
	entries.Delete(key)
	return item
}

// Update copies a map or a sequence of pairs into entries, as dict.update does.
func (m *Meter) Update(entries *value.Map, source value.Value) {
	if other, ok := source.(*value.Map); ok {
		for key, item := range other.All() {
			m.Put(entries, m.fromKey(key), item)
		}
		return
	}
	for pair := range m.Iterate(source).All {
		items := m.Unpack(pair, 2)
		m.Put(entries, items[0], items[1])
	}
}
