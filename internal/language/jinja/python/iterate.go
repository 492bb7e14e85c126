package python

import (
	"unicode/utf8"

	"brine/internal/value"
)

// Next gives the next item of a sequence, and nil at its end.
type Next func() value.Value

// All yields the remaining items.
func (next Next) All(yield func(value.Value) bool) {
	for item := next(); item != nil; item = next() {
		if !yield(item) {
			return
		}
	}
}

// Generate returns a Generator. start is called for the first item, as Python starts one.
func (m *Meter) Generate(start func() Next) *Generator {
	m.AllocateObject(8)
	var next Next
	return &Generator{func() value.Value {
		m.Step(1)
		m.Descend()
		if next == nil {
			next = start()
		}
		item := next()
		m.Ascend()
		return item
	}}
}

// IsIterable reports whether Iterate takes v.
func IsIterable(v value.Value) bool {
	switch v.(type) {
	case *value.List, *Tuple, *value.Map, *View, *Range, *Generator, value.Text, Markup, value.Bytes:
		return true
	}
	return isBlank(v)
}

// Iterate starts on a sequence. Items that are appended to a list meanwhile are seen.
func (m *Meter) Iterate(v value.Value) Next {
	switch v := v.(type) {
	case *value.List:
		return m.iterateSlice(&v.Items)
	case *Tuple:
		return m.iterateSlice(&v.Items)
	case *value.Map:
		return m.iterateView(v, Keys)
	case *View:
		return m.iterateView(v.Map, v.Kind)
	case *Generator:
		return v.next
	case *Range:
		return m.iterateIndexes(v.length, v.at)
	case value.Bytes:
		return m.iterateIndexes(len(v), func(at int) value.Value { return value.Int(v[at]) })
	}
	text, ok := AsText(v)
	if !ok && !isBlank(v) {
		Fail("cannot loop over a value of type %s", v.TypeName())
	}
	return func() value.Value {
		if text == "" {
			return nil
		}
		m.Step(2)
		_, size := utf8.DecodeRuneInString(text)
		char := text[:size]
		text = text[size:]
		return value.Text(char)
	}
}

func (m *Meter) iterateSlice(items *[]value.Value) Next {
	at := 0
	return func() value.Value {
		if at >= len(*items) {
			return nil
		}
		m.Step(1)
		at++
		return (*items)[at-1]
	}
}

func (m *Meter) iterateIndexes(length int, item func(int) value.Value) Next {
	at := 0
	return func() value.Value {
		if at >= length {
			return nil
		}
		m.Step(1)
		at++
		return item(at - 1)
	}
}

func (m *Meter) iterateView(entries *value.Map, kind ViewKind) Next {
	m.GrowList(0, entries.Len())
	keys := make([]value.Value, 0, entries.Len())
	for key := range entries.All() {
		keys = append(keys, key)
	}
	at := 0
	return func() value.Value {
		if entries.Len() != len(keys) {
			Fail("a map changed size inside a loop over it; loop over a copy, made with |list")
		}
		if at >= len(keys) {
			return nil
		}
		m.Step(1)
		key := m.fromKey(keys[at])
		at++
		if kind == Keys || kind == Set {
			return key
		}
		item := m.Lookup(entries, key)
		if item == nil {
			Fail("a map lost a key inside a loop over it; loop over a copy, made with |list")
		}
		if kind == Values {
			return item
		}
		return m.NewTuple(key, item)
	}
}

// Items returns all the items of a sequence. They may be its own, so the caller must not change them.
func (m *Meter) Items(v value.Value) []value.Value {
	switch v := v.(type) {
	case *value.List:
		m.Step(1 + len(v.Items)/4)
		return v.Items
	case *Tuple:
		m.Step(1 + len(v.Items)/4)
		return v.Items
	}
	var list value.List
	for item := range m.Iterate(v).All {
		m.Append(&list, item)
	}
	return list.Items
}

// Unpack returns the items of a sequence that must have count of them.
func (m *Meter) Unpack(v value.Value, count int) []value.Value {
	if !IsIterable(v) {
		Fail("cannot unpack a value of type %s into %d values", v.TypeName(), count)
	}
	items := m.Items(v)
	if len(items) != count {
		Fail("expected %d values to unpack, but the %s has %d", count, v.TypeName(), len(items))
	}
	return items
}

// Size returns the length of v, and false if it has none.
func (m *Meter) Size(v value.Value) (int, bool) {
	switch v := v.(type) {
	case *value.List:
		return len(v.Items), true
	case *Tuple:
		return len(v.Items), true
	case *value.Map:
		return v.Len(), true
	case *View:
		return v.Map.Len(), true
	case *Range:
		return v.length, true
	case value.Bytes:
		return len(v), true
	}
	if text, ok := AsText(v); ok {
		return m.Width(text), true
	}
	return 0, isBlank(v)
}

// Width counts the characters of a text.
func (m *Meter) Width(text string) int {
	m.Scan(len(text))
	width := utf8.RuneCountInString(text)
	m.Walk(len(text) - width)
	return width
}
