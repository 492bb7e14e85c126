package jinja

import (
	"slices"

	"brine/internal/language/jinja/python"
	"brine/internal/language/jinja/syntax"
	"brine/internal/value"
)

// macro sees the variables around its definition as they are when it is called.
type macro struct {
	node  *syntax.Macro
	outer *frame
}

func (r *renderer) newMacro(f *frame, node *syntax.Macro) *macro {
	r.AllocateObject(0)
	return &macro{node, f}
}

func (*macro) TypeName() string { return "macro" }

func (m *macro) name() string {
	if m.node.Target == nil {
		return "caller"
	}
	return m.node.Target.Name
}

func (m *macro) Repr(*python.Meter) string { return "<Macro '" + m.name() + "'>" }

func (m *macro) Member(name string) (value.Value, bool) {
	switch name {
	case "name":
		return value.Text(m.name()), true
	case "arguments":
		return &python.Tuple{Items: value.TextList(m.node.Params).Items}, true
	case "catch_kwargs":
		return value.Bool(m.node.TakesKwargs), true
	case "catch_varargs":
		return value.Bool(m.node.TakesVarargs), true
	case "caller":
		return value.Bool(m.node.TakesCaller), true
	}
	return nil, false
}

func (m *macro) Call(c *python.Call) value.Value {
	r := c.Library.(*renderer)
	f := r.open(&m.node.Body, m.outer)
	m.bind(c, f.slots)
	r.enter("called")
	firstDefault := len(m.node.Params) - len(m.node.Defaults)
	for i, param := range m.node.Params {
		switch {
		case f.slots[i] != nil:
		case i >= firstDefault:
			f.slots[i] = r.evaluate(f, m.node.Defaults[i-firstDefault])
		default:
			f.slots[i] = r.NewUndefined(func() string { return m.name() + " was called without its argument " + param })
		}
	}
	output := r.capture(func() { r.executeBody(f) })
	r.leave()
	return python.TextOrMarkup(output.Text, c.Escaping)
}

// bind puts the arguments in the slots of the parameters, which are followed by caller, kwargs and varargs.
func (m *macro) bind(c *python.Call, slots []value.Value) {
	node := m.node
	given := copy(slots[:len(node.Params)], c.Args)
	if given < len(c.Args) && !node.TakesVarargs {
		python.Fail("the macro %s takes %d arguments, but got %d", m.name(), given, len(c.Args))
	}
	special := slots[len(node.Params):]
	var body *value.Value
	if node.TakesCaller {
		body, special = &special[0], special[1:]
		*body = c.NewUndefined(func() string { return m.name() + " has no caller; call it with {% call %}" })
	}
	var kwargs *value.Map
	if node.TakesKwargs {
		kwargs = c.NewMap()
		special[0], special = kwargs, special[1:]
	}
	if node.TakesVarargs {
		special[0] = c.NewTuple(c.Args[given:]...)
	}
	for key, v := range c.Keywords.All() {
		c.Step(len(node.Params) / 8)
		name := value.Str(key)
		switch at := slices.Index(node.Params, name); {
		case at >= given:
			slots[at] = v
		case name == "caller" && body != nil:
			*body = v
		case kwargs != nil:
			c.Put(kwargs, key, v)
		case at >= 0:
			python.Fail("the macro %s got the argument %s twice", m.name(), name)
		case name == "caller":
			python.Fail("the macro %s does not use caller(), so it cannot be called with {%% call %%}", m.name())
		default:
			python.Fail("the macro %s has no argument %s%s", m.name(), python.Quote(name),
				python.Hint(name, node.Params))
		}
	}
}
