package python

import (
	"reflect"
	"slices"

	"brine/internal/value"
)

// MapTexts returns v with what change gives for each text in it, keys included. A part in which change
// only returns what it was given is not copied. opaque reports parts that cannot be looked into.
func (m *Meter) MapTexts(v value.Value, change func(string) string) (changed value.Value, opaque bool) {
	mapper := textMapper{meter: m, change: change}
	if changed = mapper.value(v); changed == nil {
		changed = v
	}
	return changed, mapper.opaque
}

// textMapper's methods return nil for what stays as it is.
type textMapper struct {
	meter  *Meter
	change func(string) string
	opaque bool
}

func (t *textMapper) value(v value.Value) value.Value {
	t.meter.Step(1)
	switch v := v.(type) {
	case nil, value.None, value.Bool, value.Int, value.Float, *Range, *Undefined, Callable:
	case value.Text:
		return mapText(t, v)
	case value.Bytes:
		return mapText(t, v)
	case Markup:
		return mapText(t, v)
	case Textual:
		return mapText(t, value.Text(v.Text()))
	case *value.List:
		if items := t.items(v.Items); items != nil {
			return t.meter.NewList(items)
		}
	case *Tuple:
		if items := t.items(v.Items); items != nil {
			return &Tuple{Items: items, Fields: v.Fields}
		}
	case tupleKey:
		return t.value(t.meter.fromKey(v))
	case *value.Map:
		if entries := t.entries(v); entries != nil {
			return entries
		}
	case *View:
		if entries := t.entries(v.Map); entries != nil {
			return &View{Map: entries, Kind: v.Kind}
		}
	default:
		t.opaque = true
	}
	return nil
}

// mapText compares places in memory, since a change may give an equal text.
func mapText[T interface {
	~string
	value.Value
}](t *textMapper, text T) value.Value {
	changed := t.change(string(text))
	if len(changed) == len(text) && reflect.ValueOf(changed).Pointer() == reflect.ValueOf(string(text)).Pointer() {
		return nil
	}
	t.meter.Allocate(len(changed))
	return T(changed)
}

func (t *textMapper) items(items []value.Value) (copied []value.Value) {
	t.meter.Descend()
	for i, item := range items {
		if changed := t.value(item); changed != nil {
			if copied == nil {
				copied = slices.Clone(items)
			}
			copied[i] = changed
		}
	}
	t.meter.Ascend()
	return copied
}

func (t *textMapper) entries(entries *value.Map) *value.Map {
	flat := make([]value.Value, 0, 2*entries.Len())
	for key, item := range entries.All() {
		flat = append(flat, key, item)
	}
	if flat = t.items(flat); flat == nil {
		return nil
	}
	copied := t.meter.NewMap()
	for pair := range slices.Chunk(flat, 2) {
		t.meter.Put(copied, t.meter.fromKey(pair[0]), pair[1])
	}
	return copied
}
