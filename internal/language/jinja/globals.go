package jinja

import (
	"sync"

	"brine/internal/language/jinja/python"
	"brine/internal/value"
)

var builtinGlobals = sync.OnceValue(func() *value.Map {
	return value.NewMap().
		Set("range", function("range", "*", newRange)).
		Set("dict", dictType{function("dict", "*", func(c *python.Call) value.Value { return c.Fill(c.NewMap()) })}).
		Set("namespace", function("namespace", "*", func(c *python.Call) value.Value {
			return &namespace{c.Fill(c.NewMap())}
		})).
		Set("cycler", function("cycler", "*", newCycler)).
		Set("joiner", function("joiner", "sep?", newJoiner))
})

func function(name, signature string, run func(*python.Call) value.Value) *python.Function {
	return &python.Function{Name: name, Builtin: python.Define(signature, run)}
}

func newRange(c *python.Call) value.Value {
	if len(c.Args) == 0 || len(c.Args) > 3 || c.Keywords.Len() > 0 {
		python.Fail("range takes stop, or start and stop, or start, stop and step")
	}
	bounds := [3]int64{0, 0, 1}
	for i, arg := range c.Args {
		var ok bool
		if bounds[i], ok = python.AsInt(arg); !ok {
			c.Mistyped("each argument", "an integer", arg)
		}
	}
	if len(c.Args) == 1 {
		bounds[0], bounds[1] = 0, bounds[0]
	}
	return python.NewRange(bounds[0], bounds[1], bounds[2])
}

// dictType is dict, which also has dict.fromkeys.
type dictType struct{ *python.Function }

func (dictType) Member(name string) (value.Value, bool) {
	return &python.Function{Name: name, Builtin: python.FromKeys()}, name == "fromkeys"
}

// namespace carries values out of a loop.
type namespace struct{ attributes *value.Map }

func (*namespace) TypeName() string { return "namespace" }

func (n *namespace) Member(name string) (value.Value, bool) { return n.attributes.Get(name) }

func (n *namespace) Names() []string { return python.TextKeys(n.attributes) }

func (n *namespace) Repr(m *python.Meter) string { return "<Namespace " + m.Repr(n.attributes) + ">" }

type cycler struct {
	items []value.Value
	at    int
}

func newCycler(c *python.Call) value.Value {
	if len(c.Args) == 0 {
		python.Fail("cycler needs the values to cycle through")
	}
	c.AllocateObject(len(c.Args))
	return &cycler{items: c.Args}
}

func (*cycler) TypeName() string { return "cycler" }

func (y *cycler) Member(name string) (value.Value, bool) {
	switch name {
	case "current":
		return y.items[y.at], true
	case "next":
		return function(name, "", func(*python.Call) value.Value {
			current := y.items[y.at]
			y.at = (y.at + 1) % len(y.items)
			return current
		}), true
	case "reset":
		return function(name, "", func(*python.Call) value.Value {
			y.at = 0
			return value.None{}
		}), true
	}
	return nil, false
}

func newJoiner(c *python.Call) value.Value {
	c.AllocateObject(0)
	separator, used := c.ArgOr("sep", value.Text(", ")), false
	return function("joiner", "", func(*python.Call) value.Value {
		if used {
			return separator
		}
		used = true
		return value.Text("")
	})
}
