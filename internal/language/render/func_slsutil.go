package render

import (
	"context"
	"errors"
	"strings"

	"brine/internal/function"
	"brine/internal/language/render/taint"
	"brine/internal/language/yamlvalue"
	"brine/internal/value"
)

func slsutilFunctions() []Function {
	serializer := required("serializer", function.Text, "yaml or json.")
	renderer := define("slsutil.renderer", "Render a file or a text, and return the data or the text that it gives.", slsutilRenderer,
		optional("path", function.Text, nil, "A salt:// URL, or a path on the minion."),
		function.Param{Name: "string", Pairs: true, Help: "The text to render instead."},
		optional("default_renderer", function.Text, value.Text(defaultRenderers), "The renderers, unless the first line names others.")).
		withKeywords("Variables for the template, and saltenv.").withPillar()
	// The template may call any function.
	renderer.Traits = 0
	return []Function{
		renderer,
		bannerFunction(),
		define("slsutil.serialize", "Write a value as YAML or JSON.", slsutilSerialize, serializer, required("obj", function.Any, "The value.")).
			withKeywords("Options, such as default_flow_style or indent."),
		define("slsutil.deserialize", "Read YAML or JSON.", slsutilDeserialize, serializer, required("stream_or_string", function.Text, "The text.")),
		define("slsutil.boolstr", "Return one of two values, by whether a third is true.", slsutilBoolstr,
			required("value", function.Any, "The value to test."),
			optional("true", function.Any, value.Text("true"), "The answer if it is true."),
			optional("false", function.Any, value.Text("false"), "The answer if it is not.")),
	}
}

func slsutilRenderer(ctx context.Context, s *Scope, args function.Args) (value.Value, error) {
	variables := shallowCopy(args.Keywords())
	if more, isMap := entryOrNone(variables, value.Text("context")).(*value.Map); isMap {
		replaceEntries(variables, more)
	}
	env, _ := entryOrNone(variables, value.Text("saltenv")).(value.Text)
	sls, _ := entryOrNone(variables, value.Text("sls")).(value.Text)
	holes := s.newHoles()
	veiled, err := holes.hideFromJinja(args.Text("string"))
	if err != nil {
		return nil, err
	}
	file, source := File{Env: s.envOr(string(env)), Path: "<string>"}, []byte(veiled)
	if args.Text("path") != "" {
		if file, source, err = s.readURL(ctx, args.Text("path"), file.Env); err != nil {
			return nil, err
		}
	} else if len(source) == 0 {
		return nil, errors.New("give path or string")
	}
	file.SLS = string(sls)
	document, format, err := s.document(ctx, file, source, args.Text("default_renderer"), variables, holes)
	if err != nil {
		return nil, err
	}
	data := document.Root.Value
	if whole := holes.Whole(&yamlvalue.Node{Text: string(source), Plain: true}); whole != nil && format != FormatText {
		// A foreign text is no template, but it may be data.
		if parsed, err := s.deserialize(ctx, format, whole.Text); err == nil {
			data = parsed
		}
	}
	var onMap func(*value.Map)
	if format == FormatYAML {
		onMap = s.markOrdered
	}
	if err := newWalk(ctx).visit(data, 0, onMap); err != nil {
		return nil, err
	}
	if data == (value.None{}) || format == FormatYAML && !value.Truthy(data) {
		return value.NewMap(), nil
	}
	return data, nil
}

// hideFromJinja is hide for the source of a template. A tag has no use for a stand-in, so there a word passes.
func (h *Holes) hideFromJinja(source string) (string, error) {
	if !h.foreign.Has(source) {
		return source, nil
	}
	var veiled, own strings.Builder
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
		veiled.WriteString(piece.Text)
	}
	return veiled.String(), nil
}

func slsutilSerialize(_ context.Context, _ *Scope, args function.Args) (value.Value, error) {
	text, err := Serialize(args.Text("serializer"), args.Value("obj"), args.Keywords())
	return value.TextOrBytes(text), err
}

func slsutilDeserialize(ctx context.Context, s *Scope, args function.Args) (value.Value, error) {
	return s.deserialize(ctx, Format(args.Text("serializer")), args.Text("stream_or_string"))
}

func slsutilBoolstr(_ context.Context, _ *Scope, args function.Args) (value.Value, error) {
	if value.Truthy(args.Value("value")) {
		return args.Value("true"), nil
	}
	return args.Value("false"), nil
}
