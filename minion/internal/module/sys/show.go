package sys

import (
	"slices"
	"strings"

	"brine/internal/function"
	"brine/internal/value"
)

func listNames(specs []*function.Spec) value.Value {
	names := value.NewList()
	for _, spec := range specs {
		names.Items = append(names.Items, value.Text(spec.Name))
	}
	return names
}

func listModules(specs []*function.Spec) value.Value {
	var names []string
	for _, spec := range specs {
		names = append(names, spec.Module())
	}
	return value.TextList(slices.Compact(names))
}

func docs(specs []*function.Spec) value.Value {
	texts := value.NewMap()
	for _, spec := range specs {
		texts.Set(spec.Name, value.Text(spec.Doc()))
	}
	return texts
}

// stateDocs has an entry for each module too, as in Salt. Here that is a line for each of the chosen states.
func stateDocs(specs []*function.Spec) value.Value {
	texts, summaries := value.NewMap(), map[string][]string{}
	for _, spec := range specs {
		prefix := spec.Module()
		summaries[prefix] = append(summaries[prefix], spec.Name+": "+spec.Help)
		texts.Set(prefix, value.Text(strings.Join(summaries[prefix], "\n"))).Set(spec.Name, value.Text(spec.StateDoc()))
	}
	return texts
}

func argspecs(specs []*function.Spec) value.Value {
	all := value.NewMap()
	for _, spec := range specs {
		all.Set(spec.Name, argspec(spec))
	}
	return all
}

// argspec has Salt's shape: the defaults belong to the last of the arguments.
func argspec(spec *function.Spec) *value.Map {
	names, defaults := value.NewList(), value.NewList()
	for _, param := range slices.Concat(spec.Params, spec.Options) {
		names.Items = append(names.Items, value.Text(param.Name))
		switch {
		case param.Default != nil:
			defaults.Items = append(defaults.Items, param.Default)
		case !param.Required || len(defaults.Items) > 0:
			defaults.Items = append(defaults.Items, value.None{})
		}
	}
	orNone := func(present bool, item value.Value) value.Value {
		if present {
			return item
		}
		return value.None{}
	}
	return value.NewMap().
		Set("args", orNone(len(names.Items) > 0, names)).
		Set("defaults", orNone(len(defaults.Items) > 0, defaults)).
		Set("varargs", orNone(spec.Rest != nil, value.Bool(true))).
		Set("kwargs", orNone(spec.Keywords != nil, value.Bool(true)))
}
