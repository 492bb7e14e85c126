package python

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"brine/internal/value"
)

// unordered is the result of comparing with NaN, or two sets of which neither holds the other.
const unordered = 2

// Same is Python's "is".
func (m *Meter) Same(a, b value.Value) bool {
	m.Scan(surface(a) / 16)
	// Go cannot compare some of the host's types, such as functions.
	defer func() {
		if recover() != nil {
			m.Step(hostCallSteps)
		}
	}()
	return a == b
}

// Equal is Python's ==.
func (m *Meter) Equal(a, b value.Value) bool {
	m.Step(1)
	if blankA, blankB := isBlank(a), isBlank(b); blankA || blankB {
		return blankA && blankB
	}
	switch a := a.(type) {
	case value.Text, Markup:
		left, _ := AsText(a)
		right, ok := AsText(b)
		return ok && m.equalTexts(left, right)
	case value.Bytes:
		right, ok := b.(value.Bytes)
		return ok && m.equalTexts(string(a), string(right))
	case value.Int, value.Bool, value.Float:
		_, ok := AsFloat(b)
		return ok && compareNumbers(a, b) == 0
	case value.None:
		return IsNone(b)
	case *value.List:
		right, ok := b.(*value.List)
		return ok && (a == right || m.equalItems(a.Items, right.Items))
	case *Tuple:
		right, ok := b.(*Tuple)
		return ok && (a == right || m.equalItems(a.Items, right.Items))
	case *Range:
		right, ok := b.(*Range)
		return ok && m.equalItems(m.Items(a), m.Items(right))
	case *value.Map:
		right, ok := b.(*value.Map)
		return ok && (a == right || m.equalMaps(a, right))
	}
	if isSet(a) && isSet(b) {
		return m.compareSets(a.(*View), b.(*View)) == 0
	}
	return m.Same(a, b)
}

func (m *Meter) equalTexts(a, b string) bool {
	if len(a) != len(b) {
		return false
	}
	m.Step(len(a) / 256)
	return a == b
}

func (m *Meter) equalItems(a, b []value.Value) bool {
	m.Descend()
	defer m.Ascend()
	return slices.EqualFunc(a, b, m.Equal)
}

func (m *Meter) equalMaps(a, b *value.Map) bool {
	if a.Len() != b.Len() {
		return false
	}
	m.Descend()
	defer m.Ascend()
	for key, item := range a.All() {
		if other := m.Lookup(b, m.fromKey(key)); other == nil || !m.Equal(item, other) {
			return false
		}
	}
	return true
}

func isSet(v value.Value) bool {
	view, ok := v.(*View)
	return ok && view.Kind != Values
}

func (m *Meter) compareSets(a, b *View) int {
	m.Descend()
	defer m.Ascend()
	order := cmp.Compare(a.Map.Len(), b.Map.Len())
	if order > 0 {
		a, b = b, a
	}
	for item := range m.Iterate(a).All {
		if !m.Contains(b, item) {
			return unordered
		}
	}
	return order
}

func compareNumbers(a, b value.Value) int {
	wholeA, okA := wholeNumber(a)
	wholeB, okB := wholeNumber(b)
	if okA && okB {
		return cmp.Compare(wholeA, wholeB)
	}
	left, _ := AsFloat(a)
	right, _ := AsFloat(b)
	switch {
	case math.IsNaN(left) || math.IsNaN(right):
		return unordered
	case left == right && okA:
		// The largest integers round up to 2**63, which is more than any of them.
		return -1
	case left == right && okB:
		return 1
	}
	return cmp.Compare(left, right)
}

// compare returns -1, 0, 1 or unordered.
func (m *Meter) compare(a, b value.Value) int {
	m.Step(1)
	switch a := a.(type) {
	case value.Text, Markup:
		left, _ := AsText(a)
		if right, ok := AsText(b); ok {
			m.Scan(min(len(left), len(right)))
			return strings.Compare(left, right)
		}
	case value.Bytes:
		if right, ok := b.(value.Bytes); ok {
			return m.compare(value.Text(a), value.Text(right))
		}
	case value.Int, value.Bool, value.Float:
		if _, ok := AsFloat(b); ok {
			return compareNumbers(a, b)
		}
	case *value.List:
		if right, ok := b.(*value.List); ok {
			return m.compareItems(a.Items, right.Items)
		}
	case *Tuple:
		if right, ok := b.(*Tuple); ok {
			return m.compareItems(a.Items, right.Items)
		}
	case *View:
		if isSet(a) && isSet(b) {
			return m.compareSets(a, b.(*View))
		}
	}
	Need(a, b)
	panic(Fault("cannot tell which is greater of %s and %s; convert one, as with |int or |string", a.TypeName(),
		b.TypeName()))
}

func (m *Meter) compareItems(a, b []value.Value) int {
	m.Descend()
	defer m.Ascend()
	for i := range min(len(a), len(b)) {
		if !m.Equal(a[i], b[i]) {
			return m.compare(a[i], b[i])
		}
	}
	return cmp.Compare(len(a), len(b))
}

// Less is Python's <.
func (m *Meter) Less(a, b value.Value) bool { return m.compare(a, b) < 0 }

// Compare applies one of ==, !=, <, <=, >, >=, "in" and "not in".
func (m *Meter) Compare(operator string, a, b value.Value) bool {
	switch operator {
	case "==":
		return m.Equal(a, b)
	case "!=":
		return !m.Equal(a, b)
	case "in":
		return m.Contains(b, a)
	case "not in":
		return !m.Contains(b, a)
	}
	switch m.compare(a, b) {
	case -1:
		return operator[0] == '<'
	case 1:
		return operator[0] == '>'
	case 0:
		return strings.HasSuffix(operator, "=")
	}
	return false
}

// Contains is Python's "item in container".
func (m *Meter) Contains(container, item value.Value) bool {
	switch container := container.(type) {
	case value.Text, Markup:
		text, _ := AsText(container)
		part, ok := AsText(item)
		if !ok {
			Need(item)
			Fail("only text can be looked for in text, not %s; convert it with |string", item.TypeName())
		}
		m.Search(text, part)
		return strings.Contains(text, part)
	case value.Bytes:
		if part, ok := item.(value.Bytes); ok {
			return m.Contains(value.Text(container), value.Text(part))
		}
		if _, ok := AsInt(item); !ok {
			Need(item)
			Fail("only bytes can be looked for in bytes, not %s", item.TypeName())
		}
	case *value.Map:
		return m.Lookup(container, item) != nil
	case *View:
		if container.Kind == Keys || container.Kind == Set {
			return m.Lookup(container.Map, item) != nil
		}
	case Object:
		Need(item)
		return m.Attribute(container, item) != nil
	}
	if !IsIterable(container) {
		Fail("cannot look for an item in a value of type %s", container.TypeName())
	}
	for other := range m.Iterate(container).All {
		if m.Equal(other, item) {
			return true
		}
	}
	return false
}

// Sorted returns the items of a sequence in the order of their keys. Equal ones keep their order.
func (m *Meter) Sorted(sequence value.Value, key func(value.Value) value.Value, reverse bool) *value.List {
	type keyed struct{ key, item value.Value }
	list := m.CopyList(m.Items(sequence))
	m.GrowList(0, len(list.Items))
	pairs := make([]keyed, len(list.Items))
	for i, item := range list.Items {
		pairs[i] = keyed{key(item), item}
	}
	slices.SortStableFunc(pairs, func(a, b keyed) int {
		m.Step(2)
		if reverse {
			a, b = b, a
		}
		return m.compare(a.key, b.key)
	})
	for i, pair := range pairs {
		list.Items[i] = pair.item
	}
	return list
}
