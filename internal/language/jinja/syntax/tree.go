// Package syntax parses a Jinja template into a tree, and assigns each variable a
// slot. Call Parse; package jinja evaluates the result.
package syntax

import "brine/internal/value"

// Node is a statement or an expression.
type Node interface{ Line() int }

// At is the line that a node is on.
type At int

// Line implements Node.
func (a At) Line() int { return int(a) }

// Tree is a whole template. It never changes once it is parsed.
type Tree struct {
	// Body has the one parameter self.
	Body   Body
	Blocks []*Block
	// Tokens measures the work of parsing it, and its size.
	Tokens int
}

// Expressions.
type (
	// Const is a literal.
	Const struct {
		At
		Value value.Value
	}
	// Name is a variable.
	Name struct {
		At
		Name string
		Ref  Ref
	}
	// List is [a, b].
	List struct {
		At
		Items []Node
	}
	// Tuple is (a, b).
	Tuple struct {
		At
		Items []Node
	}
	// Dict is {a: b}. Items has each key, then its value.
	Dict struct {
		At
		Items []Node
	}
	// Member is a.key or a[key].
	Member struct {
		At
		Owner, Key Node
		// Dotted prefers a method to an item of the same name.
		Dotted bool
	}
	// Slice is a[start:stop:step]. A bound that is left out is nil.
	Slice struct {
		At
		Owner  Node
		Bounds [3]Node
	}
	// Unary is not, + or - before an operand.
	Unary struct {
		At
		Operator string
		Operand  Node
	}
	// Binary is arithmetic, "and" or "or".
	Binary struct {
		At
		Operator    string
		Left, Right Node
	}
	// Concat is a ~ b ~ c.
	Concat struct {
		At
		Items []Node
	}
	// Compare is a < b < c, with one operator fewer than it has operands.
	Compare struct {
		At
		Operators []string
		Operands  []Node
	}
	// Conditional is "a if b else c". Else may be nil.
	Conditional struct {
		At
		Then, Test, Else Node
	}
	// Call is f(a).
	Call struct {
		At
		Callee Node
		Arguments
	}
	// Filter is a|f(b), or the test "a is f(b)". The filter of a block has no Subject.
	Filter struct {
		At
		Subject Node
		Name    string
		IsTest  bool
		Arguments
	}
)

// Arguments is what stands in the brackets of a call.
type Arguments struct {
	Positional []Node
	Keywords   []Keyword
	// MorePositional and MoreKeywords are *a and **b, or nil.
	MorePositional, MoreKeywords Node
}

// Keyword is name=value in a call.
type Keyword struct {
	Name  value.Value
	Value Node
}

// Statements. A target is a Name, or a Tuple of targets; that of Set or Capture may also be a Member of a namespace.
type (
	// Text is what stands between the tags.
	Text struct {
		At
		Text string
	}
	// Print is {{ a }}.
	Print struct {
		At
		Value Node
	}
	// Do evaluates an expression for what it changes.
	Do struct {
		At
		Value Node
	}
	// If runs the first branch whose test holds.
	If struct {
		At
		Branches []Branch
	}
	// For is a loop. Its Target is the parameters of both Body and Filter.
	For struct {
		At
		Target, Items Node
		// Test is nil, or is evaluated in Filter.
		Test               Node
		Body, Filter, Else Body
		// NeedsLoop gives Body a last parameter, loop.
		NeedsLoop, Recursive bool
		// LoopSlot is that parameter's place.
		LoopSlot int
	}
	// Jump is break or continue.
	Jump struct {
		At
		Break bool
	}
	// Set assigns a value.
	Set struct {
		At
		Target, Value Node
	}
	// Capture renders a body and filters it. The result goes to Target, or to the output if that is nil.
	Capture struct {
		At
		Target  Node
		Body    Body
		Filters []*Filter
	}
	// Macro defines a macro. That of a CallBlock has no Target.
	Macro struct {
		At
		Target *Name
		Params []string
		// Defaults are those of the last parameters.
		Defaults []Node
		// Body has Params, then those of caller, kwargs and varargs that it uses.
		Body                                   Body
		TakesCaller, TakesKwargs, TakesVarargs bool
	}
	// CallBlock calls a macro, with a body as its caller.
	CallBlock struct {
		At
		Call   *Call
		Caller *Macro
	}
	// With opens a scope. Targets are the parameters of Body.
	With struct {
		At
		Targets, Values []Node
		Body            Body
	}
	// Autoescape opens a scope in which escaping is on or off.
	Autoescape struct {
		At
		Enabled Node
		Body    Body
	}
	// Include writes the output of another template.
	Include struct {
		At
		Template                   Node
		WithContext, IgnoreMissing bool
	}
	// Import assigns another template to its one target, or else each of Names to a target.
	Import struct {
		At
		Template    Node
		WithContext bool
		Names       []string
		Targets     []Node
		// Filter, if set, turns the template's output into the value: import_yaml and its like.
		Filter *Filter
	}
	// Extends names the template that renders in place of this one.
	Extends struct {
		At
		Template Node
	}
	// Block is a part that an extending template may replace.
	Block struct {
		At
		Name             string
		Scoped, Required bool
		// Body has the parameters self and super.
		Body Body
	}
)

// Branch is one arm of an If. That of else has no Test.
type Branch struct {
	Test       Node
	Statements []Node
}
