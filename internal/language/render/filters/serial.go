package filters

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"brine/internal/language/jinja"
	"brine/internal/language/serialize"
	"brine/internal/language/yamlwriter"
	"brine/internal/value"
)

func serialFilters() table {
	quoted := func(name string, quote func(string) string) declared {
		return define(name, func(ctx context.Context, args *anyArgs) (value.Value, error) {
			text, err := jinja.Str(ctx, args.Value)
			return value.Text(quote(text)), err
		})
	}
	load := func(format string) declared {
		return hosted("load_"+format, func(ctx context.Context, host *Host, args *textArgs) (value.Value, error) {
			return host.Deserialize(ctx, format, args.Text)
		})
	}
	filters := tableOf(
		hosted("yaml", toYAML),
		hosted("dict_to_sls_yaml_params", toStateArguments),
		pure("json", toJSON),
		pure("tojson", toSafeJSON),
		pure("yaml_encode", toYAMLScalar),
		quoted("yaml_dquote", yamlwriter.DoubleQuoted),
		quoted("yaml_squote", yamlwriter.SingleQuoted),
		load("yaml"), load("json"),
		pure("load_text", func(args *anyArgs) (value.Value, error) { return args.Value, nil }),
	)
	filters["python"] = expression("value|pprint(*args, **keywords)")
	return filters
}

type yamlArgs struct {
	anyArgs
	FlowStyle value.Value `arg:"flow_style" default:"True"`
}

func toYAML(_ context.Context, host *Host, args *yamlArgs) (value.Value, error) {
	text, err := serialize.YAML(args.Value, serialize.YAMLOptions{
		Layout: serialize.LayoutOf(args.FlowStyle), Unicode: true,
		Order: func(m *value.Map) []value.Entry {
			if host.Ordered[m] {
				return m.Entries()
			}
			return m.SortedEntries()
		},
	})
	return value.Text(strings.TrimSpace(text)), err
}

type stateArgumentsArgs struct {
	anyArgs
	FlowStyle value.Value `arg:"flow_style" default:"False"`
}

// toStateArguments writes a map as a state's arguments are written: a list of maps with one key each.
func toStateArguments(ctx context.Context, host *Host, args *stateArgumentsArgs) (value.Value, error) {
	entries, isMap := args.Value.(*value.Map)
	if !isMap {
		return nil, fmt.Errorf("a map is needed, not %s", args.Value.TypeName())
	}
	arguments := value.NewList()
	for key, item := range entries.All() {
		argument := value.NewMap()
		argument.Put(key, item)
		arguments.Items = append(arguments.Items, argument)
	}
	return toYAML(ctx, host, &yamlArgs{anyArgs{arguments}, args.FlowStyle})
}

type jsonArgs struct {
	anyArgs
	SortKeys bool        `arg:"sort_keys" default:"True"`
	Indent   value.Value `arg:"indent"`
}

func toJSON(args *jsonArgs) (value.Value, error) {
	options := serialize.JSONOptions{SortKeys: args.SortKeys}
	if err := options.Set(value.NewMap().Set("indent", args.Indent)); err != nil {
		return nil, err
	}
	text, err := serialize.JSON(args.Value, options)
	return value.Text(text), err
}

type safeJSONArgs struct {
	anyArgs
	Indent  value.Value `arg:"indent"`
	Options *value.Map  `arg:"keywords,keywords"`
}

// toSafeJSON gives JSON that can stand in HTML, and in single quotes.
func toSafeJSON(args *safeJSONArgs) (value.Value, error) {
	options := serialize.JSONOptions{ASCII: true}
	if err := options.Set(args.Options.Set("indent", args.Indent)); err != nil {
		return nil, err
	}
	text, err := serialize.JSON(args.Value, options)
	return value.Text(value.HTMLSafeJSON(text)), err
}

func toYAMLScalar(args *anyArgs) (value.Value, error) {
	switch scalar := args.Value.(type) {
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
