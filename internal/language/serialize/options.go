package serialize

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"brine/internal/language/yamlwriter"
	"brine/internal/value"
)

// The most spaces for one level. More is an error for JSON, and PyYAML takes 2 instead.
const maxJSONIndent, maxYAMLIndent = 100, 9

// LayoutOf returns the layout for a value of default_flow_style.
func LayoutOf(flowStyle value.Value) yamlwriter.Layout {
	switch {
	case flowStyle == value.None{}:
		return yamlwriter.FlowLeaves
	case value.Truthy(flowStyle):
		return yamlwriter.Flow
	default:
		return yamlwriter.Block
	}
}

// Set takes keyword arguments by PyYAML's names. keywords may be nil.
func (o *YAMLOptions) Set(keywords *value.Map) error {
	for key, setting := range keywords.All() {
		var err error
		switch name := value.Str(key); name {
		case "default_flow_style":
			o.Layout = LayoutOf(setting)
		case "allow_unicode":
			o.Unicode = value.Truthy(setting)
		case "explicit_start":
			o.ExplicitStart = value.Truthy(setting)
		case "sort_keys":
			o.Order = (*value.Map).Entries
			if value.Truthy(setting) {
				o.Order = (*value.Map).SortedEntries
			}
		case "indent":
			if o.Indent, err = wholeNumber(name, setting); o.Indent > maxYAMLIndent {
				o.Indent = 2
			}
		case "width":
			o.Width, err = wholeNumber(name, setting)
		default:
			err = fmt.Errorf("the YAML option %.40q is not supported; "+
				"use default_flow_style, allow_unicode, explicit_start, sort_keys, indent or width", name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Set takes keyword arguments by Python's names. keywords may be nil.
func (o *JSONOptions) Set(keywords *value.Map) error {
	for key, setting := range keywords.All() {
		var err error
		switch name := value.Str(key); name {
		case "sort_keys":
			o.SortKeys = value.Truthy(setting)
		case "ensure_ascii":
			o.ASCII = value.Truthy(setting)
		case "indent":
			err = o.setIndent(setting)
		case "separators":
			err = o.setSeparators(setting)
		default:
			err = fmt.Errorf("the JSON option %.40q is not supported; "+
				"use sort_keys, ensure_ascii, indent or separators", name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (o *JSONOptions) setIndent(setting value.Value) error {
	o.Multiline = setting != value.None{}
	if text, isText := setting.(value.Text); isText {
		o.Indent = string(text)
		return nil
	}
	spaces, err := wholeNumber("indent", setting)
	if spaces > maxJSONIndent {
		return fmt.Errorf("indent is at most %d", maxJSONIndent)
	}
	o.Indent = strings.Repeat(" ", max(spaces, 0))
	return err
}

func (o *JSONOptions) setSeparators(setting value.Value) error {
	setting, err := resolve(setting)
	if err != nil || setting == (value.None{}) {
		return err
	}
	if pair, isList := setting.(*value.List); isList && len(pair.Items) == 2 {
		comma, _ := pair.Items[0].(value.Text)
		colon, _ := pair.Items[1].(value.Text)
		if o.Comma, o.Colon = string(comma), string(colon); comma != "" && colon != "" {
			return nil
		}
	}
	return errors.New("separators must be two texts, such as [',', ':']")
}

func wholeNumber(name string, setting value.Value) (int, error) {
	switch setting := setting.(type) {
	case value.Int:
		return int(max(min(setting, math.MaxInt32), -1)), nil
	case value.None, value.Bool:
		if value.Truthy(setting) {
			return 1, nil
		}
		return 0, nil
	default:
		return 0, fmt.Errorf("%s must be a whole number, not %s", name, setting.TypeName())
	}
}
