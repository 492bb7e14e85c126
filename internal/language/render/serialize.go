package render

import (
	"context"
	"fmt"
	"strings"

	"brine/internal/language/render/budget"
	"brine/internal/language/render/taint"
	"brine/internal/language/serialize"
	"brine/internal/language/yamlvalue"
	"brine/internal/value"
)

// Serialize writes v as "yaml" or "json", as slsutil.serialize does. options may be nil.
// They are those of PyYAML's dump or of Python's json.dumps. There is no final newline.
func Serialize(format string, v value.Value, options *value.Map) (string, error) {
	switch Format(format) {
	case FormatYAML:
		var settings serialize.YAMLOptions
		if err := settings.Set(options); err != nil {
			return "", err
		}
		text, err := serialize.YAML(v, settings)
		return strings.TrimSuffix(text, "\n"), err
	case FormatJSON:
		var settings serialize.JSONOptions
		if err := settings.Set(options); err != nil {
			return "", err
		}
		return serialize.JSON(v, settings)
	default:
		return "", unknownSerializer(format)
	}
}

// Deserialize reads YAML or JSON. Foreign text in it stays marked as such.
func (s *Scope) Deserialize(ctx context.Context, format Format, text string) (value.Value, error) {
	if err := budget.ChargeParsing(ctx, len(text)); err != nil {
		return nil, err
	}
	if !s.foreign.Has(text) {
		return s.parse(ctx, format, text)
	}
	pieces := s.foreign.Pieces(strings.TrimSpace(text))
	if len(pieces) <= 1 && (len(pieces) == 0 || pieces[0].Origin == nil || pieces[0].Origin.Kind < taint.Printed) {
		// The template asks for the text to be read, and has no data of its own in it.
		data, err := s.parse(ctx, format, text)
		return s.foreign.Mark(data), err
	}
	if format != FormatYAML && format != FormatJSON {
		return nil, unknownSerializer(string(format))
	}
	holes := s.newHoles()
	root, err := holes.read(ctx, yamlvalue.Parser{MaxMarks: s.MaxYAMLMarks}, format, holes.hide(text))
	if err != nil {
		return nil, err
	}
	return root.Value, budget.NewWalk(ctx).Visit(root.Value, 0, nil)
}

func (s *Scope) parse(ctx context.Context, format Format, text string) (value.Value, error) {
	switch format {
	case FormatYAML:
		root, err := yamlvalue.Parser{MaxMarks: s.MaxYAMLMarks}.ParseTree(text)
		if err != nil {
			return nil, err
		}
		return root.Value, budget.NewWalk(ctx).Visit(root.Value, 0, nil)
	case FormatJSON:
		data, err := value.ParseJSON([]byte(text))
		if err != nil {
			return nil, err
		}
		return data, budget.NewWalk(ctx).Visit(data, 0, nil)
	default:
		return nil, unknownSerializer(string(format))
	}
}

func unknownSerializer(format string) error {
	return fmt.Errorf("the serializer %.40q is not supported; use yaml or json", format)
}
