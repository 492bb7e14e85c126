package jinja

import (
	"cmp"

	"brine/internal/language/jinja/python"
	"brine/internal/language/jinja/syntax"
	"brine/internal/value"
)

// arguments evaluates the arguments of a call or a filter.
func (r *renderer) arguments(f *frame, node *syntax.Arguments) *python.Call {
	r.Step(2)
	c := &python.Call{Meter: r.Meter, Library: r, Escaping: f.escaping, Args: r.evaluateAll(f, node.Positional)}
	if node.MorePositional != nil {
		more := r.Items(r.operand(f, node.MorePositional))
		r.GrowList(len(c.Args), len(more))
		c.Args = append(c.Args, more...)
	}
	for _, keyword := range node.Keywords {
		addKeyword(c, keyword.Name, r.evaluate(f, keyword.Value))
	}
	if node.MoreKeywords != nil {
		more := r.operand(f, node.MoreKeywords)
		entries, ok := more.(*value.Map)
		if !ok {
			c.Name = "**"
			c.Mistyped("the value", "a map", more)
		}
		for name, v := range entries.All() {
			addKeyword(c, name, v)
		}
	}
	return c
}

func addKeyword(c *python.Call, name, v value.Value) {
	if c.Keywords == nil {
		c.Keywords = value.NewMap()
	}
	text, ok := name.(value.Text)
	if !ok {
		python.Fail("the name of a keyword argument must be text, not %s", name.TypeName())
	}
	if c.Lookup(c.Keywords, name) != nil {
		python.Fail("the argument %s is given twice", python.Quote(string(text)))
	}
	c.Put(c.Keywords, name, v)
}

// call evaluates f(a). body, if set, is the caller that a call block passes.
func (r *renderer) call(f *frame, node *syntax.Call, body *macro) value.Value {
	callee := r.evaluate(f, node.Callee)
	c := r.arguments(f, &node.Arguments)
	r.mark(f, node)
	if body != nil {
		addKeyword(c, value.Text("caller"), body)
	}
	if _, callable := callee.(python.Callable); !callable {
		c.Name = cmp.Or(describe(node.Callee), "the value")
	}
	return r.invoke(c, callee)
}

func (r *renderer) filter(f *frame, node *syntax.Filter, subject value.Value) value.Value {
	c := r.arguments(f, &node.Arguments)
	r.mark(f, node)
	c.Name, c.Self = node.Name, subject
	if node.IsTest {
		return r.mustFind(node).Call(c)
	}
	return r.follow(node.Name, r.mustFind(node)).Call(c)
}
