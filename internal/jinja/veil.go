package jinja

import (
	"context"

	"brine/internal/jinja/python"
	"brine/internal/value"
)

// Veil keeps values out of a render's output, which has stand-ins for them. The template
// notices nothing: what a macro or a set block gives it is the true text.
type Veil struct {
	// Literal is given each text that the template spells in an expression, and returns an equal one.
	Literal func(text string) string
	// Captured is told of the true text of a macro, a block or an import, and of the same with stand-ins.
	Captured func(text, veiled string)
	// Cover returns what is written for a value that prints as text.
	Cover func(ctx context.Context, v value.Value, text string) (string, error)
}

func (r *renderer) literal(v value.Value) value.Value {
	if text, isText := v.(value.Text); isText && r.env.Veil != nil {
		r.Scan(len(text))
		return value.Text(r.env.Veil.Literal(string(text)))
	}
	return v
}

// cover returns what the output gets for a value.
func (r *renderer) cover(v value.Value, text string) string {
	if r.env.Veil == nil {
		return text
	}
	r.keepTrue(text)
	veiled, err := r.env.Veil.Cover(r.Context(), v, text)
	if err != nil {
		python.Throw(err)
	}
	return veiled
}

// keepTrue adds to the true text of the output.
func (r *renderer) keepTrue(text string) {
	if r.env.Veil != nil {
		r.Scan(len(text))
		r.GrowText(r.out.unveiled.Len(), len(text))
		r.out.unveiled.WriteString(text)
	}
}

// unveil returns a captured output as the template sees it.
func (r *renderer) unveil(w *writer) Output {
	output := w.output()
	if r.env.Veil != nil {
		r.env.Veil.Captured(w.unveiled.String(), output.Text)
		output.Text = w.unveiled.String()
	}
	return output
}
