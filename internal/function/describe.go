package function

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"brine/internal/value"
)

// String returns the word for the type in help.
func (t Type) String() string {
	return [...]string{Text: "text", Int: "integer", Number: "number", Bool: "boolean", List: "list", Map: "map", Any: "any"}[t]
}

// Usage returns one line that shows how to call the function.
func (s *Spec) Usage() string {
	parts := []string{s.Name}
	add := func(param Param, form string) {
		if !param.Required {
			form = "[" + form + "]"
		}
		parts = append(parts, form)
	}
	for _, param := range s.Params {
		add(param, strings.ToUpper(param.Name))
	}
	if s.Rest != nil {
		add(*s.Rest, strings.ToUpper(s.Rest.Name)+"...")
	}
	for _, option := range s.Options {
		add(option, option.Name+"="+strings.ToUpper(option.Type.String()))
	}
	if s.Keywords != nil {
		add(*s.Keywords, "NAME=VALUE...")
	}
	return strings.Join(parts, " ")
}

// Doc returns the usage, the help and a line for each parameter, with no final newline.
func (s *Spec) Doc() string {
	var table strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	row := func(label string, param Param) {
		fmt.Fprintf(columns, "  %s\t%s\t%s\n", label, param.Summary(), param.Help)
	}
	for _, param := range s.Params {
		row(param.Name, param)
	}
	if s.Rest != nil {
		row(s.Rest.Name+"...", *s.Rest)
	}
	for _, option := range s.Options {
		row(option.Name+"=", option)
	}
	if s.Keywords != nil {
		row("NAME=VALUE...", *s.Keywords)
	}
	_ = columns.Flush() // A strings.Builder takes every write.

	var rows []string
	for line := range strings.Lines(table.String()) {
		rows = append(rows, strings.TrimRight(line, " \n"))
	}
	sections := []string{s.Usage(), s.Help, strings.Join(rows, "\n")}
	return strings.Join(slices.DeleteFunc(sections, func(section string) bool { return section == "" }), "\n\n")
}

// Summary says which values the parameter takes, and whether it is required or has a default.
func (p *Param) Summary() string {
	parts := []string{cmp.Or(string(p.Format), p.Type.String())}
	if len(p.OneOf) > 0 && p.Format == "" {
		parts[0] = alternatives(p.OneOf, "or")
	} else if len(p.OneOf) > 0 {
		parts[0] = alternatives(append(parts, p.OneOf...), "or")
	}
	if bounds := p.bounds(); bounds != "" {
		parts = append(parts, bounds)
	}
	switch {
	case p.Required:
		parts = append(parts, "required")
	case p.Default != nil:
		parts = append(parts, "default "+value.Repr(p.Default))
	}
	return strings.Join(parts, ", ")
}
