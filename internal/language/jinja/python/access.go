package python

import (
	"slices"

	"brine/internal/value"
)

// Attribute returns a method or a member of v, or nil. It never looks at items.
func (m *Meter) Attribute(v, key value.Value) value.Value {
	Need(v)
	name, ok := AsText(key)
	if !ok {
		return nil
	}
	m.Scan(len(name))
	if method := methodsOf(v)[name]; method != nil {
		m.Allocate(2 * itemBytes)
		return &Function{Name: name, Self: v, Builtin: method}
	}
	switch v := v.(type) {
	case Object:
		m.Step(4)
		if member, found := v.Member(name); found {
			if _, made := member.(*Function); made {
				m.AllocateObject(2)
			}
			return member
		}
	case *Tuple:
		if at := slices.Index(v.Fields, name); at >= 0 {
			return v.Items[at]
		}
	case *Range:
		if at := slices.Index([]string{"start", "stop", "step"}, name); at >= 0 {
			return value.Int([]int64{v.Start, v.Stop, v.Step}[at])
		}
	}
	return nil
}

// Dot is v.key: an attribute, or else an item, or else nil.
func (m *Meter) Dot(v, key value.Value) value.Value {
	if found := m.Attribute(v, key); found != nil {
		return found
	}
	return m.item(v, key)
}

// Index is v[key]: an item, or else an attribute, or else nil.
func (m *Meter) Index(v, key value.Value) value.Value {
	if found := m.item(v, key); found != nil {
		return found
	}
	return m.Attribute(v, key)
}

func (m *Meter) item(v, key value.Value) value.Value {
	if entries, ok := v.(*value.Map); ok {
		if key, ok = m.keyOf(key); !ok {
			return nil
		}
		_, item := m.find(entries, key)
		return item
	}
	index, ok := AsInt(key)
	if !ok || !isSequence(v) {
		return nil
	}
	length, _ := m.Size(v)
	at := clamp(index)
	if at < 0 {
		at += length
	}
	if at < 0 || at >= length {
		return nil
	}
	switch v := v.(type) {
	case *value.List:
		return v.Items[at]
	case *Tuple:
		return v.Items[at]
	case *Range:
		return v.at(at)
	case value.Bytes:
		return value.Int(v[at])
	}
	text, _ := AsText(v)
	return TextOrMarkup(m.substring(text, length, at, at+1), IsMarkup(v))
}

func isSequence(v value.Value) bool {
	switch v.(type) {
	case *value.List, *Tuple, *Range, value.Text, Markup, value.Bytes:
		return true
	}
	return false
}

// substring cuts by characters a text that has width of them.
func (m *Meter) substring(text string, width, start, stop int) string {
	if width == len(text) {
		return text[start:stop]
	}
	m.Walk(len(text))
	from, count := len(text), 0
	for at := range text {
		if count == start {
			from = at
		}
		if count == stop {
			return text[from:at]
		}
		count++
	}
	return text[from:]
}

// span is the positions that a slice takes.
type span struct{ start, stop, step, count int }

func newSpan(length int, start, stop, step value.Value) span {
	s := span{start: 0, stop: length, step: sliceBound(step, 1)}
	low, high := 0, length
	switch {
	case s.step == 0:
		Fail("the step of a slice cannot be zero")
	case s.step < 0:
		low, high = -1, length-1
		s.start, s.stop = high, low
	}
	place := func(bound value.Value, fallback int) int {
		at := sliceBound(bound, fallback)
		if at < 0 && !IsNone(bound) {
			at += length
		}
		return min(max(at, low), high)
	}
	s.start, s.stop = place(start, s.start), place(stop, s.stop)
	if s.step > 0 && s.start < s.stop {
		s.count = (s.stop-s.start-1)/s.step + 1
	} else if s.step < 0 && s.start > s.stop {
		s.count = (s.start-s.stop-1)/-s.step + 1
	}
	return s
}

func sliceBound(bound value.Value, fallback int) int {
	if IsNone(bound) {
		return fallback
	}
	at, ok := AsInt(bound)
	if !ok {
		Need(bound)
		Fail("the bounds of a slice must be integers, not %s", bound.TypeName())
	}
	return clamp(at)
}

func pick[T any](items []T, s span) []T {
	picked := make([]T, s.count)
	for i := range picked {
		picked[i] = items[s.start+i*s.step]
	}
	return picked
}

// Slice is v[start:stop:step]. A bound that is left out is nil.
func (m *Meter) Slice(v, start, stop, step value.Value) value.Value {
	if !isSequence(v) {
		Need(v)
		Fail("cannot slice a value of type %s; for a view or a generator, add |list first", v.TypeName())
	}
	length, _ := m.Size(v)
	s := newSpan(length, start, stop, step)
	switch v := v.(type) {
	case *value.List:
		return m.NewList(pick(v.Items, s))
	case *Tuple:
		return m.NewTuple(pick(v.Items, s)...)
	case *Range:
		at := func(index int) int64 { return addInts(v.Start, multiplyInts(int64(index), v.Step)) }
		return NewRange(at(s.start), at(s.stop), multiplyInts(v.Step, int64(s.step)))
	case value.Bytes:
		m.Walk(len(v))
		return value.Bytes(m.Built(string(pick([]byte(v), s))))
	}
	text, _ := AsText(v)
	if s.step == 1 {
		return TextOrMarkup(m.substring(text, length, s.start, s.start+s.count), IsMarkup(v))
	}
	m.Walk(2 * len(text))
	m.Allocate(4 * length)
	return TextOrMarkup(m.Built(string(pick([]rune(text), s))), IsMarkup(v))
}
