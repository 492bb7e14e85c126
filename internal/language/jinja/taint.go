package jinja

import (
	"context"
	"slices"

	"brine/internal/language/jinja/python"
	"brine/internal/value"
)

// TaintHooks lets the host keep untrusted values out of a render's output, and write
// placeholders instead. Text with placeholders is called masked. The template does not
// notice: a macro or a set block still gives it the real text.
type TaintHooks struct {
	// Literal, if set, is called with each string literal in an expression, and returns an equal text.
	Literal func(text string) string
	// Captured is called with the output of a macro, a block or an import, both real
	// and masked. It returns a text that is equal to the real one.
	Captured func(ctx context.Context, text, masked string) (string, error)
	// Cover returns what to write to the output for a printed value: its text, or a placeholder.
	Cover func(ctx context.Context, v value.Value, text string) (string, error)
	// Follows reports whether Derive should be called for the operations of that name.
	Follows func(name string) bool
	// Derive runs an operation and returns a value equal to its result, in which it can mark what is untrusted.
	Derive func(ctx context.Context, operation Operation) (value.Value, error)
}

// Operation is a step that may make new texts: a filter, a method of a text, or an operator.
// Printing a value that is no text is the operation "string".
type Operation struct {
	Name string
	// Inputs start with the subject.
	Inputs []value.Value
	// Keywords may be nil.
	Keywords *value.Map
	// Run may be called again with other values, except for ~, whose result is its Inputs in a row.
	Run func(inputs []value.Value, keywords *value.Map) (value.Value, error)
}

// MapTexts returns v with what change gives for each text in it, keys included. A part in which change
// only returns what it was given is not copied. The boolean reports parts that cannot be looked into.
func MapTexts(ctx context.Context, v value.Value, change func(string) string) (value.Value, bool, error) {
	opaque := false
	changed, err := metered(ctx, func(m *python.Meter) (changed value.Value) {
		changed, opaque = m.MapTexts(v, change)
		return changed
	})
	return changed, opaque, err
}

// TextOf returns the content of a text, whether or not it is marked safe for HTML.
func TextOf(v value.Value) (text string, isText bool) { return python.AsText(v) }

func (r *renderer) follows(name string) bool { return r.env.Taint != nil && r.env.Taint.Follows(name) }

type operate func(inputs []value.Value, keywords *value.Map) value.Value

func (r *renderer) derive(name string, inputs []value.Value, keywords *value.Map, run operate) value.Value {
	// A generator can be read only once, so Derive gets its items as a list, and each run gets a new generator.
	var generators []int
	for i, input := range inputs {
		if _, isGenerator := input.(*python.Generator); isGenerator {
			inputs[i], generators = r.NewList(r.Items(input)), append(generators, i)
		}
	}
	ctx := r.Context()
	result, err := r.env.Taint.Derive(ctx, Operation{
		Name: name, Inputs: inputs, Keywords: keywords,
		Run: func(inputs []value.Value, keywords *value.Map) (value.Value, error) {
			return metered(ctx, func(*python.Meter) value.Value {
				inputs = slices.Clone(inputs)
				for _, at := range generators {
					items := inputs[at]
					inputs[at] = r.Generate(func() python.Next { return r.Iterate(items) })
				}
				return run(inputs, keywords)
			})
		},
	})
	if err != nil {
		python.Throw(err)
	}
	return result
}

// followed is a filter or a method whose calls go through TaintHooks.Derive.
type followed struct {
	python.Callable
	renderer *renderer
	name     string
}

func (f followed) Call(c *python.Call) value.Value {
	inputs := slices.Concat([]value.Value{c.Self}, c.Args)
	return f.renderer.derive(f.name, inputs, c.Keywords, func(inputs []value.Value, keywords *value.Map) value.Value {
		again := *c
		again.Self, again.Args, again.Keywords = inputs[0], inputs[1:], keywords
		return f.Callable.Call(&again)
	})
}

func (r *renderer) follow(name string, callable python.Callable) python.Callable {
	if callable == nil || !r.follows(name) {
		return callable
	}
	return followed{callable, r, name}
}

// invoke makes a call. Methods of texts go through Derive, since only they build new texts.
func (r *renderer) invoke(c *python.Call, callee value.Value) value.Value {
	if method, isMethod := callee.(*python.Function); isMethod && isTextOrBytes(method.Self) {
		c.Name, c.Self = method.Name, method.Self
		return r.follow(method.Name, method.Builtin).Call(c)
	}
	return c.Invoke(callee)
}

func isTextOrBytes(v value.Value) bool {
	switch v.(type) {
	case value.Text, python.Markup, value.Bytes:
		return true
	default:
		return false
	}
}

// operate applies an arithmetic operator.
func (r *renderer) operate(operator string, left, right value.Value) value.Value {
	if !isTextOrBytes(left) && !isTextOrBytes(right) || !r.follows(operator) {
		return r.Operate(operator, left, right)
	}
	return r.derive(operator, []value.Value{left, right}, nil, func(inputs []value.Value, _ *value.Map) value.Value {
		return r.Operate(operator, inputs[0], inputs[1])
	})
}

// transform returns what change makes of one value.
func (r *renderer) transform(name string, v value.Value, change func(value.Value) value.Value) value.Value {
	if !r.follows(name) {
		return change(v)
	}
	return r.derive(name, []value.Value{v}, nil, func(inputs []value.Value, _ *value.Map) value.Value {
		return change(inputs[0])
	})
}

// show returns a value as it prints.
func (r *renderer) show(v value.Value, escaping bool) string {
	name := "string"
	switch v.(type) {
	case value.Int, value.Bool, python.Markup, *python.Generator:
		return r.Show(v, escaping)
	case value.Text:
		if !escaping {
			return r.Show(v, escaping)
		}
	}
	if escaping {
		name = "escape"
	}
	shown := r.transform(name, v, func(v value.Value) value.Value { return value.Text(r.Show(v, escaping)) })
	return value.Str(shown)
}

func (r *renderer) literal(v value.Value) value.Value {
	if text, isText := v.(value.Text); isText && r.env.Taint != nil && r.env.Taint.Literal != nil {
		r.Scan(len(text))
		return value.Text(r.env.Taint.Literal(string(text)))
	}
	return v
}

// cover returns what the output gets for a value.
func (r *renderer) cover(v value.Value, text string) string {
	if r.env.Taint == nil {
		return text
	}
	masked, err := r.env.Taint.Cover(r.Context(), v, text)
	if err != nil {
		python.Throw(err)
	}
	if !r.out.masked && masked != text {
		r.out.masked = true
		r.keepUnmasked(r.out.text.String())
	}
	r.keepUnmasked(text)
	return masked
}

// keepUnmasked appends to the unmasked copy of the output, which exists only after the first placeholder.
func (r *renderer) keepUnmasked(text string) {
	if r.out.masked {
		r.Scan(len(text))
		r.GrowText(r.out.unmasked.Len(), len(text))
		r.out.unmasked.WriteString(text)
	}
}

// unmask returns a captured output as the template sees it.
func (r *renderer) unmask(w *writer) Output {
	output := w.output()
	if r.env.Taint != nil {
		var err error
		if output.Text, err = r.env.Taint.Captured(r.Context(), output.Unmasked, output.Text); err != nil {
			python.Throw(err)
		}
	}
	return output
}
