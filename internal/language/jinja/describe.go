package jinja

import (
	"cmp"
	"fmt"

	"brine/internal/language/jinja/python"
	"brine/internal/language/jinja/syntax"
)

// describeKey returns how a message refers to a computed key, whose value may be a
// secret. A literal key can be quoted, and needs no name.
func describeKey(node syntax.Node) string {
	if signed, ok := node.(*syntax.Unary); ok {
		node = signed.Operand
	}
	if _, literal := node.(*syntax.Const); literal {
		return ""
	}
	return cmp.Or(describe(node), "the value in the brackets")
}

// describe names the value of a node in a message, or returns "".
func describe(node syntax.Node) string {
	switch node := node.(type) {
	case *syntax.Name:
		return node.Name
	case *syntax.Call:
		if callee := describe(node.Callee); callee != "" {
			return callee + "(...)"
		}
	case *syntax.Member:
		owner := describe(node.Owner)
		switch key, constant := constantText(node.Key); {
		case owner == "":
		case node.Dotted:
			return owner + "." + key
		case constant:
			return fmt.Sprintf("%s[%s]", owner, python.Quote(key))
		default:
			return owner + "[...]"
		}
	}
	return ""
}
