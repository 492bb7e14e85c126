package python

import (
	"context"
	"maps"
	"slices"
	"strings"

	"brine/internal/value"
)

// hostCallSteps is the least that a call of the host costs.
const hostCallSteps = 40

// Library applies filters and tests by name.
type Library interface {
	// Filter and Test return nil for a name that they lack.
	Filter(name string) Callable
	Test(name string) Callable
}

// Call is one call of a function, a method, a filter or a test.
type Call struct {
	*Meter
	Library Library
	// Escaping is set inside an autoescape block.
	Escaping bool
	Name     string
	// Self is the owner of a method, or the subject of a filter or a test. A function has none.
	Self value.Value
	Args []value.Value
	// Keywords may be nil. The callee may keep both it and Args.
	Keywords *value.Map

	params []string
}

// Callable is what a template can call.
type Callable interface{ Call(c *Call) value.Value }

// Inner returns a call that c makes.
func (c *Call) Inner(name string, self value.Value, args ...value.Value) *Call {
	c.Step(4)
	return &Call{Meter: c.Meter, Library: c.Library, Escaping: c.Escaping, Name: name, Self: self, Args: args}
}

// Invoke calls a value.
func (c *Call) Invoke(callee value.Value) value.Value {
	callable, ok := callee.(Callable)
	if !ok {
		Need(callee)
		Fail("%s is of type %s, and cannot be called", c.Name, callee.TypeName())
	}
	return callable.Call(c)
}

// Func is a function of the host.
type Func func(ctx context.Context, args []value.Value, keywords *value.Map) (value.Value, error)

// TypeName implements value.Value.
func (Func) TypeName() string { return "function" }

// Call implements Callable. It charges for the top level of the arguments and the
// result. A function that looks deeper must charge for that itself.
func (f Func) Call(c *Call) value.Value {
	c.Step(hostCallSteps)
	args := make([]value.Value, 0, len(c.Args)+1)
	if c.Self != nil {
		args = append(args, c.forHost(c.Self))
	}
	for _, arg := range c.Args {
		args = append(args, c.forHost(arg))
	}
	keywords := value.NewMap()
	for name, arg := range c.Keywords.All() {
		keywords.Put(name, c.forHost(arg))
	}
	result, err := f(c.ctx, args, keywords)
	if err != nil {
		Throw(err)
	}
	c.check()
	if result == nil {
		return value.None{}
	}
	size := surface(result)
	c.Walk(size)
	c.Allocate(size)
	return result
}

func (m *Meter) forHost(v value.Value) value.Value {
	if text, ok := v.(Markup); ok {
		v = value.Text(text)
	}
	m.Step(1 + surface(v)/16)
	return v
}

// surface returns the bytes that v itself takes, without its items.
func surface(v value.Value) int {
	switch v := v.(type) {
	case value.Text:
		return len(v)
	case value.Bytes:
		return len(v)
	case *value.List:
		return len(v.Items) * 16
	case *value.Map:
		return v.Size() * 16
	}
	return 0
}

// Builtin is a Callable that checks its arguments against a signature.
type Builtin struct {
	params   []string
	required int
	open     bool
	run      func(*Call) value.Value
}

// Define makes a Builtin. The signature is parameter names separated by spaces, with
// "?" after an optional one. The signature "*" takes anything.
func Define(signature string, run func(*Call) value.Value) *Builtin {
	builtin := &Builtin{run: run, open: signature == "*"}
	for _, param := range strings.Fields(strings.TrimPrefix(signature, "*")) {
		name, optional := strings.CutSuffix(param, "?")
		builtin.params = append(builtin.params, name)
		if !optional {
			builtin.required++
		}
	}
	return builtin
}

// Call implements Callable.
func (b *Builtin) Call(c *Call) value.Value {
	c.Step(3)
	c.params = b.params
	if !b.open {
		b.check(c)
	}
	return b.run(c)
}

func (b *Builtin) check(c *Call) {
	if len(c.Args) > len(b.params) {
		Fail("too many arguments for %s(%s)", c.Name, strings.Join(b.params, ", "))
	}
	for key := range c.Keywords.All() {
		name, _ := AsText(key)
		switch at := slices.Index(b.params, name); {
		case at < 0:
			Fail("%s has no argument %s%s", c.Name, Quote(name), Hint(name, b.params))
		case at < len(c.Args):
			Fail("%s got the argument %s twice", c.Name, name)
		}
	}
	for _, name := range b.params[min(len(c.Args), b.required):b.required] {
		if c.Arg(name) == nil {
			Fail("%s needs the argument %s", c.Name, name)
		}
	}
}

// Table holds builtins by name.
type Table map[string]*Builtin

// SortedNames lists a table.
func SortedNames(table Table) []string { return slices.Sorted(maps.Keys(table)) }

// Function is a Builtin as a value, with its owner if it is a method.
type Function struct {
	Name    string
	Self    value.Value
	Builtin *Builtin
}

// TypeName implements value.Value.
func (*Function) TypeName() string { return "function" }

// Call implements Callable.
func (f *Function) Call(c *Call) value.Value {
	c.Name, c.Self = f.Name, f.Self
	return f.Builtin.Call(c)
}

// Arg returns an argument, or nil if it was left out.
func (c *Call) Arg(name string) value.Value {
	if at := slices.Index(c.params, name); at >= 0 && at < len(c.Args) {
		return c.Args[at]
	}
	if c.Keywords == nil {
		return nil
	}
	arg, _ := c.Keywords.Get(name)
	return arg
}

// ArgOr returns an argument, or fallback if it was left out.
func (c *Call) ArgOr(name string, fallback value.Value) value.Value {
	if arg := c.Arg(name); arg != nil {
		return arg
	}
	return fallback
}

// Flag returns whether an argument is true.
func (c *Call) Flag(name string, fallback bool) bool {
	return Truthy(c.ArgOr(name, value.Bool(fallback)))
}

// Int returns a count or a position. A huge one is clamped, to a number that still exceeds every limit.
func (c *Call) Int(name string, fallback int) int {
	arg := c.Arg(name)
	if IsNone(arg) {
		return fallback
	}
	number, ok := AsInt(arg)
	if !ok {
		c.Mistyped(name, "an integer", arg)
	}
	return clamp(number)
}

func clamp(number int64) int { return int(min(max(number, -plenty), plenty)) }

// Text returns an argument that must be text.
func (c *Call) Text(name string) string {
	text, ok := AsText(c.Arg(name))
	if !ok {
		c.Mistyped(name, "text", c.Arg(name))
	}
	return text
}

// TextOr is Text for an argument that may be left out, or be none.
func (c *Call) TextOr(name, fallback string) string {
	if IsNone(c.Arg(name)) {
		return fallback
	}
	return c.Text(name)
}

// Mistyped fails for an argument of the wrong type.
func (c *Call) Mistyped(name, wanted string, got value.Value) {
	Need(got)
	Fail("%s: %s must be %s, not %s", c.Name, name, wanted, got.TypeName())
}
