package python

import "brine/internal/value"

// maxPlainBytes limits the texts in a plain value. They are shared, not copied, but whoever takes it
// writes each one out.
const maxPlainBytes = 2 * MaxText

// Plain returns a deep copy of v in the types of package value.
func (m *Meter) Plain(v value.Value) value.Value {
	copier := plainCopier{meter: m}
	return copier.copy(v, 0)
}

type plainCopier struct {
	meter        *Meter
	items, bytes int
}

func (c *plainCopier) count(items, bytes int) {
	c.meter.Step(items)
	c.meter.Scan(bytes)
	if c.items += items; c.items > value.MaxItems {
		exceed("a value has more than %d items", value.MaxItems)
	}
	if c.bytes += bytes; c.bytes > maxPlainBytes {
		exceed("a value has more than %d MiB of text", maxPlainBytes>>20)
	}
}

func (c *plainCopier) copy(v value.Value, depth int) value.Value {
	switch v := v.(type) {
	case nil:
		return value.None{}
	case value.None, value.Bool, value.Int, value.Float:
	case value.Text:
		c.count(0, len(v))
	case value.Bytes:
		c.count(0, len(v))
	case Markup, Textual:
		return c.copy(value.Text(c.meter.Str(v)), depth)
	case *value.List, *Tuple, *Range, *View, *Generator:
		items := c.meter.Items(v)
		c.open(len(items), depth)
		list := c.meter.CopyList(items)
		for i, item := range list.Items {
			list.Items[i] = c.copy(item, depth+1)
		}
		return list
	case *value.Map:
		return c.copyMap(v, depth)
	default:
		Need(v)
		Fail("a value of type %s is not data; use text, numbers, lists and maps", v.TypeName())
	}
	return v
}

func (c *plainCopier) open(items, depth int) {
	if depth >= value.MaxDepth {
		exceed("a value is nested more than %d deep, or holds itself", value.MaxDepth)
	}
	c.count(items, 0)
}

func (c *plainCopier) copyMap(entries *value.Map, depth int) *value.Map {
	c.open(entries.Len(), depth)
	c.meter.Allocate(entries.Len() * 2 * itemBytes)
	clone := c.meter.NewMap()
	for key, item := range entries.All() {
		if !value.IsScalar(key) {
			Fail("a map whose key is a %s is not data; use text or a number as the key", key.TypeName())
		}
		clone.Put(c.copy(key, depth+1), c.copy(item, depth+1))
	}
	return clone
}
