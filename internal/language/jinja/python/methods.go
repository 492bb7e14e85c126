package python

import (
	"math"
	"math/bits"
	"slices"
	"sync"

	"brine/internal/value"
)

// methods is built on first use, to keep it out of every program's start.
var methods struct {
	once                                                    sync.Once
	text, markup, bytes, list, sequence, dict, whole, float Table
}

func methodsOf(v value.Value) Table {
	methods.once.Do(func() {
		methods.text = textMethods()
		methods.markup, methods.bytes = markupMethods(methods.text), bytesMethods(methods.text)
		methods.list, methods.sequence, methods.dict = listMethods(), sequenceMethods(), dictMethods()
		methods.whole, methods.float = wholeMethods(), floatMethods()
	})
	switch v.(type) {
	case *value.Map:
		return methods.dict
	case value.Text:
		return methods.text
	case *value.List:
		return methods.list
	case Markup:
		return methods.markup
	case value.Bytes:
		return methods.bytes
	case *Tuple, *Range:
		return methods.sequence
	case value.Int, value.Bool:
		return methods.whole
	case value.Float:
		return methods.float
	}
	return nil
}

// Method calls a method that self is known to have.
func (c *Call) Method(self value.Value, name string, args ...value.Value) value.Value {
	return methodsOf(self)[name].Call(c.Inner(c.Name, self, args...))
}

func wholeMethods() Table {
	count := func(countBits func(uint64) int) *Builtin {
		return Define("", func(c *Call) value.Value {
			whole, _ := AsInt(c.Self)
			return value.Int(countBits(magnitude(whole)))
		})
	}
	return Table{"bit_length": count(bits.Len64), "bit_count": count(bits.OnesCount64)}
}

func magnitude(whole int64) uint64 {
	if whole < 0 {
		return -uint64(whole)
	}
	return uint64(whole)
}

func floatMethods() Table {
	return Table{"is_integer": Define("", func(c *Call) value.Value {
		number, _ := AsFloat(c.Self)
		return value.Bool(isFinite(number) && number == math.Trunc(number))
	})}
}

func sequenceMethods() Table {
	return Table{
		"count": Define("value", func(c *Call) value.Value {
			count, wanted := 0, c.Arg("value")
			for _, item := range c.Items(c.Self) {
				if c.Equal(item, wanted) {
					count++
				}
			}
			return value.Int(count)
		}),
		"index": Define("value start? stop?", func(c *Call) value.Value { return value.Int(position(c)) }),
	}
}

func position(c *Call) int {
	items, wanted := c.Items(c.Self), c.Arg("value")
	s := newSpan(len(items), c.Arg("start"), c.Arg("stop"), nil)
	at := slices.IndexFunc(items[s.start:s.start+s.count], func(item value.Value) bool { return c.Equal(item, wanted) })
	if at < 0 {
		Fail("%s: the value is not in the %s", c.Name, c.Self.TypeName())
	}
	return s.start + at
}

// changes defines a method that changes its owner and returns none.
func changes[T value.Value](signature string, change func(*Call, T)) *Builtin {
	return Define(signature, func(c *Call) value.Value {
		change(c, c.Self.(T))
		return value.None{}
	})
}

func listMethods() Table {
	table := sequenceMethods()
	table["append"] = changes("value", func(c *Call, list *value.List) { c.Append(list, c.Arg("value")) })
	table["clear"] = changes("", func(_ *Call, list *value.List) { list.Items = nil })
	table["copy"] = Define("", func(c *Call) value.Value { return c.CopyList(c.Items(c.Self)) })
	table["extend"] = changes("items", func(c *Call, list *value.List) {
		items := c.Items(c.Arg("items"))
		c.GrowList(len(list.Items), len(items))
		list.Items = append(list.Items, items...)
	})
	table["insert"] = changes("index value", func(c *Call, list *value.List) {
		at := newSpan(len(list.Items), c.Arg("index"), nil, nil).start
		c.GrowList(len(list.Items), 1)
		c.Scan(len(list.Items) - at)
		list.Items = slices.Insert(list.Items, at, c.Arg("value"))
	})
	table["pop"] = Define("index?", func(c *Call) value.Value { return takeOut(c, c.Int("index", -1)) })
	table["remove"] = changes("value", func(c *Call, _ *value.List) { takeOut(c, position(c)) })
	table["reverse"] = changes("", func(c *Call, list *value.List) { slices.Reverse(c.Items(list)) })
	table["sort"] = changes("key? reverse?", func(c *Call, list *value.List) {
		list.Items = c.Sorted(list, func(item value.Value) value.Value {
			if key := c.Arg("key"); !IsNone(key) {
				return c.Inner("key", nil, item).Invoke(key)
			}
			return item
		}, c.Flag("reverse", false)).Items
	})
	return table
}

func takeOut(c *Call, at int) value.Value {
	list := c.Self.(*value.List)
	if at < 0 {
		at += len(list.Items)
	}
	if at < 0 || at >= len(list.Items) {
		Fail("pop: the list has %d items, and none at that index", len(list.Items))
	}
	item := list.Items[at]
	c.Scan(len(list.Items) - at)
	// Unlike slices.Delete, this leaves no nil for a caller of Items to find.
	list.Items = append(list.Items[:at], list.Items[at+1:]...)
	return item
}

func dictMethods() Table {
	reads := func(signature string, read func(*Call, *value.Map) value.Value) *Builtin {
		return Define(signature, func(c *Call) value.Value { return read(c, c.Self.(*value.Map)) })
	}
	view := func(kind ViewKind) *Builtin {
		return reads("", func(_ *Call, entries *value.Map) value.Value { return &View{entries, kind} })
	}
	return Table{
		"keys": view(Keys), "values": view(Values), "items": view(Pairs),
		"clear":  changes("", func(_ *Call, entries *value.Map) { *entries = value.Map{} }),
		"update": changes("*", func(c *Call, entries *value.Map) { c.Fill(entries) }),
		"copy": reads("", func(c *Call, entries *value.Map) value.Value {
			clone := c.NewMap()
			c.Update(clone, entries)
			return clone
		}),
		"fromkeys": FromKeys(),
		"get": reads("key default?", func(c *Call, entries *value.Map) value.Value {
			if item := c.Lookup(entries, c.Arg("key")); item != nil {
				return item
			}
			return c.ArgOr("default", value.None{})
		}),
		"setdefault": reads("key default?", func(c *Call, entries *value.Map) value.Value {
			if c.Lookup(entries, c.Arg("key")) == nil {
				c.Put(entries, c.Arg("key"), c.ArgOr("default", value.None{}))
			}
			return c.Lookup(entries, c.Arg("key"))
		}),
		"pop": reads("key default?", func(c *Call, entries *value.Map) value.Value {
			if item := c.remove(entries, c.Arg("key")); item != nil {
				return item
			}
			if c.Arg("default") == nil {
				Fail("pop: the map has no such key; give a default as the second argument")
			}
			return c.Arg("default")
		}),
		"popitem": reads("", func(c *Call, entries *value.Map) value.Value {
			keys := c.Items(entries)
			if len(keys) == 0 {
				Fail("popitem: the map is empty")
			}
			return c.NewTuple(keys[len(keys)-1], c.remove(entries, keys[len(keys)-1]))
		}),
	}
}

// FromKeys returns dict.fromkeys.
func FromKeys() *Builtin {
	return Define("keys value?", func(c *Call) value.Value {
		entries := c.NewMap()
		for key := range c.Iterate(c.Arg("keys")).All {
			c.Put(entries, key, c.ArgOr("value", value.None{}))
		}
		return entries
	})
}

// Fill stores the arguments of a call like dict() in entries, and returns entries.
func (c *Call) Fill(entries *value.Map) *value.Map {
	if len(c.Args) > 1 {
		Fail("%s takes one map, and keyword arguments", c.Name)
	}
	for _, source := range c.Args {
		c.Update(entries, source)
	}
	c.Update(entries, c.Keywords)
	return entries
}
