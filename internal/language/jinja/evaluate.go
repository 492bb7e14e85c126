package jinja

import (
	"fmt"
	"slices"
	"strings"

	"brine/internal/language/jinja/python"
	"brine/internal/language/jinja/syntax"
	"brine/internal/value"
)

func (r *renderer) evaluate(f *frame, node syntax.Node) value.Value {
	r.Step(1)
	switch node := node.(type) {
	case *syntax.Const:
		return r.literal(node.Value)
	case *syntax.Name:
		if v := f.get(node.Ref); v != nil {
			return v
		}
		return r.undefinedName(f, node.Name)
	case *syntax.Member:
		return r.member(f, node)
	case *syntax.Call:
		return r.call(f, node, nil)
	case *syntax.Filter:
		return r.filter(f, node, r.evaluate(f, node.Subject))
	case *syntax.Binary:
		return r.binary(f, node)
	case *syntax.Compare:
		return value.Bool(r.compare(f, node))
	case *syntax.Concat:
		return r.concat(f, node)
	case *syntax.Unary:
		return r.unary(f, node)
	case *syntax.Conditional:
		return r.conditional(f, node)
	case *syntax.Slice:
		return r.slice(f, node)
	case *syntax.List:
		return r.NewList(r.evaluateAll(f, node.Items))
	case *syntax.Tuple:
		return r.NewTuple(r.evaluateAll(f, node.Items)...)
	case *syntax.Dict:
		return r.dict(f, node)
	}
	// A bound of a slice that is left out.
	return nil
}

func (r *renderer) evaluateAll(f *frame, nodes []syntax.Node) []value.Value {
	values := make([]value.Value, len(nodes))
	for i, node := range nodes {
		values[i] = r.evaluate(f, node)
	}
	return values
}

// operand evaluates a node whose value is used at once, so that an error in it has the node's line.
func (r *renderer) operand(f *frame, node syntax.Node) value.Value {
	v := r.evaluate(f, node)
	r.mark(f, node)
	return v
}

func (r *renderer) holds(f *frame, test syntax.Node) bool { return python.Truthy(r.operand(f, test)) }

func (r *renderer) member(f *frame, node *syntax.Member) value.Value {
	owner, key := r.evaluate(f, node.Owner), r.evaluate(f, node.Key)
	r.mark(f, node)
	var found value.Value
	if node.Dotted {
		found = r.Dot(owner, key)
	} else {
		found = r.Index(owner, key)
	}
	if found != nil {
		return found
	}
	return r.Missing(owner, key, func() (string, string) { return describe(node.Owner), describeKey(node.Key) })
}

func (r *renderer) slice(f *frame, node *syntax.Slice) value.Value {
	owner, bounds := r.evaluate(f, node.Owner), r.evaluateAll(f, node.Bounds[:])
	r.mark(f, node)
	cut := func(owner value.Value) value.Value { return r.Slice(owner, bounds[0], bounds[1], bounds[2]) }
	if isTextOrBytes(owner) {
		return r.transform("[:]", owner, cut)
	}
	return cut(owner)
}

func (r *renderer) dict(f *frame, node *syntax.Dict) value.Value {
	entries := r.NewMap()
	for pair := range slices.Chunk(node.Items, 2) {
		key, item := r.evaluate(f, pair[0]), r.evaluate(f, pair[1])
		r.mark(f, pair[0])
		r.Put(entries, key, item)
	}
	return entries
}

func (r *renderer) unary(f *frame, node *syntax.Unary) value.Value {
	if node.Operator == "not" {
		return value.Bool(!r.holds(f, node.Operand))
	}
	return python.Sign(node.Operator, r.operand(f, node.Operand))
}

func (r *renderer) binary(f *frame, node *syntax.Binary) value.Value {
	left := r.operand(f, node.Left)
	if node.Operator == "and" || node.Operator == "or" {
		if python.Truthy(left) == (node.Operator == "or") {
			return left
		}
		return r.evaluate(f, node.Right)
	}
	right := r.evaluate(f, node.Right)
	r.mark(f, node)
	return r.operate(node.Operator, left, right)
}

func (r *renderer) compare(f *frame, node *syntax.Compare) bool {
	left := r.evaluate(f, node.Operands[0])
	for i, operator := range node.Operators {
		right := r.operand(f, node.Operands[i+1])
		if !r.Compare(operator, left, right) {
			return false
		}
		left = right
	}
	return true
}

func (r *renderer) concat(f *frame, node *syntax.Concat) value.Value {
	values := r.evaluateAll(f, node.Items)
	safe := f.escaping && slices.ContainsFunc(values, python.IsMarkup)
	texts, size := make([]string, len(values)), 0
	for i, v := range values {
		r.mark(f, node.Items[i])
		texts[i] = r.show(v, safe)
		r.GrowText(size, len(texts[i]))
		size += len(texts[i])
	}
	joined := python.TextOrMarkup(strings.Join(texts, ""), safe)
	if !r.follows("~") {
		return joined
	}
	for i, text := range texts {
		values[i] = value.Text(text)
	}
	return r.derive("~", values, nil, func([]value.Value, *value.Map) value.Value { return joined })
}

func (r *renderer) conditional(f *frame, node *syntax.Conditional) value.Value {
	switch {
	case r.holds(f, node.Test):
		return r.evaluate(f, node.Then)
	case node.Else != nil:
		return r.evaluate(f, node.Else)
	}
	blank := r.NewUndefined(func() string {
		return fmt.Sprintf("the inline if on line %d is false, and has no else", node.Line())
	})
	blank.Lenient = true
	return blank
}
