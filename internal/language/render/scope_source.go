package render

import (
	"context"
	"errors"
	"strings"

	"brine/internal/language/render/budget"
	"brine/internal/language/render/taint"
	"brine/internal/language/yamlvalue"
	"brine/internal/value"
)

// Source is a template that another template, or a job, asks to have rendered.
type Source struct {
	// URL names the file. If it is empty, Text is the template.
	URL, Text string
	// Renderers are used unless the first line names others.
	Renderers string
	// Variables are given to the template. The entries of "context" count as variables too, and
	// "saltenv" and "sls" also say where the template is.
	Variables *value.Map
}

// RenderSource returns the data or the text that a template gives.
func (s *Scope) RenderSource(ctx context.Context, given Source) (value.Value, error) {
	variables := value.NewMap()
	for name, item := range given.Variables.All() {
		variables.Put(name, item)
	}
	if more, isMap := entryOrNone(variables, value.Text("context")).(*value.Map); isMap {
		for name, item := range more.All() {
			variables.Put(name, item)
		}
	}
	env, _ := entryOrNone(variables, value.Text("saltenv")).(value.Text)
	sls, _ := entryOrNone(variables, value.Text("sls")).(value.Text)
	holes := s.newHoles()
	masked, err := holes.hideFromJinja(given.Text)
	if err != nil {
		return nil, err
	}
	file, source := File{Env: s.envOr(string(env)), Path: "<string>"}, []byte(masked)
	if given.URL != "" {
		if file, source, err = s.ReadURL(ctx, given.URL, file.Env); err != nil {
			return nil, err
		}
	} else if len(source) == 0 {
		return nil, errors.New("give path or string")
	}
	file.SLS = string(sls)
	document, format, err := s.document(ctx, file, source, given.Renderers, variables, holes)
	if err != nil {
		return nil, err
	}
	data := document.Root.Value
	if whole := holes.Whole(&yamlvalue.Node{Text: string(source), Plain: true}); whole != nil && format != FormatText {
		// Foreign text is never run as a template, but it may be parsed as data.
		if parsed, err := s.Deserialize(ctx, format, whole.Text); err == nil {
			data = parsed
		}
	}
	var onMap func(*value.Map)
	if format == FormatYAML {
		onMap = s.markOrdered
	}
	if err := budget.NewWalk(ctx).Visit(data, 0, onMap); err != nil {
		return nil, err
	}
	if data == (value.None{}) || format == FormatYAML && !value.Truthy(data) {
		return value.NewMap(), nil
	}
	return data, nil
}

// hideFromJinja replaces the foreign text in a template's source by placeholders. A placeholder would not
// work inside a Jinja tag, so there a single word is let through, and anything else is refused.
func (h *Holes) hideFromJinja(source string) (string, error) {
	if !h.foreign.Has(source) {
		return source, nil
	}
	var masked, own strings.Builder
	for _, piece := range h.foreign.Pieces(source) {
		inTag := piece.Origin != nil && !strings.HasSuffix(own.String(), "{") && taint.InTag(own.String())
		switch {
		case piece.Origin == nil:
			own.WriteString(piece.Text)
		case !inTag:
			piece.Text = h.hide(piece.Text)
			own.WriteByte(' ')
		case !taint.IsWord(piece.Text) || strings.Contains(piece.Text, "%"):
			return "", errors.New("text from a grain, the mine or an event would be rendered as Jinja: " +
				"pass it as a variable")
		}
		masked.WriteString(piece.Text)
	}
	return masked.String(), nil
}
