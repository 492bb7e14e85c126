package render

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"brine/internal/function"
	"brine/internal/language/jinja"
	"brine/internal/language/serialize"
	"brine/internal/language/yamlwriter"
	"brine/internal/value"
)

func serialFilters() filterTable {
	indent := optional("indent", function.Any, nil, "")
	flowStyle := func(fallback bool) function.Param {
		return optional("flow_style", function.Any, value.Bool(fallback), "")
	}
	quoted := func(name string, quote func(string) string) filterFunction {
		return onValue(name, func(ctx context.Context, _ *Scope, args function.Args) (value.Value, error) {
			text, err := jinja.Str(ctx, args.Value("value"))
			return value.Text(quote(text)), err
		})
	}
	table := tableOf(
		onValue("yaml", toYAML, flowStyle(true)),
		onValue("dict_to_sls_yaml_params", toStateArguments, flowStyle(false)),
		onValue("json", pure(toJSON), flag("sort_keys", true, ""), indent),
		onValue("tojson", pure(toSafeJSON), indent).withKeywords(""),
		onValue("yaml_encode", pure(toYAMLScalar)),
		quoted("yaml_dquote", yamlwriter.DoubleQuoted),
		quoted("yaml_squote", yamlwriter.SingleQuoted),
		onText("load_yaml", load(FormatYAML)),
		onText("load_json", load(FormatJSON)),
		onValue("load_text", pure(func(args function.Args) (value.Value, error) { return args.Value("value"), nil })),
	)
	table["python"] = expression("value|pprint(*args, **keywords)")
	return table
}

func load(format Format) runFunc {
	return func(ctx context.Context, s *Scope, args function.Args) (value.Value, error) {
		return s.Deserialize(ctx, format, args.Text("value"))
	}
}

func toYAML(_ context.Context, s *Scope, args function.Args) (value.Value, error) {
	return s.dumpYAML(args.Value("value"), args)
}

func toStateArguments(_ context.Context, s *Scope, args function.Args) (value.Value, error) {
	entries, isMap := args.Value("value").(*value.Map)
	if !isMap {
		return nil, fmt.Errorf("a map is needed, not %s", args.Value("value").TypeName())
	}
	arguments := value.NewList()
	for key, item := range entries.All() {
		argument := value.NewMap()
		argument.Put(key, item)
		arguments.Items = append(arguments.Items, argument)
	}
	return s.dumpYAML(arguments, args)
}

func (s *Scope) dumpYAML(v value.Value, args function.Args) (value.Value, error) {
	text, err := serialize.YAML(v, serialize.YAMLOptions{
		Layout: serialize.LayoutOf(args.Value("flow_style")), Unicode: true,
		Order: func(m *value.Map) []value.Entry {
			if s.ordered[m] {
				return m.Entries()
			}
			return m.SortedEntries()
		},
	})
	return value.Text(strings.TrimSpace(text)), err
}

func dumpJSON(options serialize.JSONOptions, args function.Args) (string, error) {
	if err := options.Set(shallowCopy(args.Keywords()).Set("indent", args.Value("indent"))); err != nil {
		return "", err
	}
	return serialize.JSON(args.Value("value"), options)
}

func toJSON(args function.Args) (value.Value, error) {
	text, err := dumpJSON(serialize.JSONOptions{SortKeys: args.Bool("sort_keys")}, args)
	return value.Text(text), err
}

// toSafeJSON gives JSON that can stand in HTML, and in single quotes.
func toSafeJSON(args function.Args) (value.Value, error) {
	text, err := dumpJSON(serialize.JSONOptions{ASCII: true}, args)
	return value.Text(value.HTMLSafeJSON(text)), err
}

func toYAMLScalar(args function.Args) (value.Value, error) {
	switch scalar := args.Value("value").(type) {
	case value.Text:
		return value.Text(yamlwriter.DoubleQuoted(string(scalar))), nil
	case value.Bytes:
		return value.Text(yamlwriter.Base64Lines(string(scalar))), nil
	case *value.List, *value.Map:
		return nil, errors.New("it takes no list or map; use the filter yaml or json")
	default:
		return value.Text(yamlwriter.Spelling(scalar)), nil
	}
}
