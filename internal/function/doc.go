package function

import (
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
		fmt.Fprintf(columns, "  %s\t%s\t%s\n", label, param.traits(), param.Help)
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

func (p Param) traits() string {
	switch {
	case p.Required:
		return p.Type.String() + ", required"
	case p.Default != nil:
		return p.Type.String() + ", default " + value.Repr(p.Default)
	default:
		return p.Type.String()
	}
}
