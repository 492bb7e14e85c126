package function

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"brine/internal/language/yamlvalue"
	"brine/internal/value"
)

// String returns the word for the type in help.
func (t Type) String() string {
	return [...]string{
		Text: "text", Int: "integer", Number: "number", Bool: "boolean", List: "list", Map: "map", Any: "any",
	}[t]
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

// Doc returns a function's usage, help, parameters and example, with no final newline.
func (s *Spec) Doc() string {
	example := ""
	if s.Example != "" {
		example = s.Name + " " + s.Example
	}
	return s.doc(s.Usage(), s.Labelled("="), example)
}

// StateDoc is Doc for a state. It leaves out the arguments that every state takes.
func (s *Spec) StateDoc() string { return s.doc(s.Name, s.Labelled(""), s.ExampleSLS()) }

func (s *Spec) doc(title string, params []Param, example string) string {
	var arguments, unsupported [][]string
	for _, param := range params {
		arguments = append(arguments, []string{param.Name, param.Summary(), param.Help})
	}
	for _, refusal := range s.Unsupported {
		unsupported = append(unsupported, []string{refusal.Name, refusal.Advice()})
	}
	sections := []string{title, s.Help, columns(arguments), strings.Join(s.Exclusions(), "\n")}
	if len(unsupported) > 0 {
		sections = append(sections, "Not supported:\n"+columns(unsupported))
	}
	if example != "" {
		sections = append(sections, "Example:\n  "+strings.ReplaceAll(example, "\n", "\n  "))
	}
	return strings.Join(slices.DeleteFunc(sections, func(section string) bool { return section == "" }), "\n\n")
}

// columns indents the rows and aligns their cells.
func columns(rows [][]string) string {
	var table strings.Builder
	writer := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(writer, "  "+strings.Join(row, "\t"))
	}
	_ = writer.Flush() // A strings.Builder takes every write.

	var lines []string
	for line := range strings.Lines(table.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return strings.Join(lines, "\n")
}

// Labelled returns every parameter, in order and named as help lists it. optionMark follows the name of one
// that cannot be given by position: it is "=" for a function, and empty for a state.
func (s *Spec) Labelled(optionMark string) (params []Param) {
	add := func(label string, param Param) {
		param.Name = label
		params = append(params, param)
	}
	params = slices.Clone(s.Params)
	if s.Rest != nil {
		add(s.Rest.Name+"...", *s.Rest)
	}
	for _, option := range s.Options {
		add(option.Name+optionMark, option)
	}
	if s.Keywords != nil {
		add("NAME"+cmp.Or(optionMark, ": ")+"VALUE...", *s.Keywords)
	}
	return params
}

// Exclusions returns a sentence for each group of parameters that exclude each other.
func (s *Spec) Exclusions() (sentences []string) {
	for _, param := range slices.Concat(s.Params, s.Options) {
		if members := s.group(param.Exclusive); param.Exclusive != "" && members[0] == param.Name {
			sentences = append(sentences, "Give only one of "+alternatives(members, "and")+".")
		}
	}
	return sentences
}

// Advice says which value of an unsupported argument is accepted, and what to do in its place. It may be empty.
func (r *Refusal) Advice() string {
	var parts []string
	if r.Harmless != nil {
		parts = append(parts, "only "+value.Repr(r.Harmless)+" is accepted")
	}
	if r.Instead != "" {
		parts = append(parts, r.Instead)
	}
	return strings.Join(parts, "; ")
}

// ExampleSLS returns a state's example as the text of an SLS file, with no final newline.
// It is empty if there is no example, or if that is not a YAML map.
func (s *Spec) ExampleSLS() string {
	arguments, err := yamlvalue.ParseTree(s.Example)
	if err != nil || len(arguments.Entries) == 0 {
		return ""
	}
	lines := []string{"example:", "  " + s.Name + ":"}
	for _, entry := range arguments.Entries {
		lines = append(lines, "    - "+asWritten(entry.Key)+": "+asWritten(entry.Item))
	}
	return strings.Join(lines, "\n")
}

// asWritten returns a part of an example on one line, with each scalar spelt as its author did: 0644 stays 0644.
func asWritten(node *yamlvalue.Node) string {
	var parts []string
	switch node.Value.(type) {
	case *value.List:
		for _, item := range node.Items {
			parts = append(parts, asWritten(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case *value.Map:
		for _, entry := range node.Entries {
			parts = append(parts, asWritten(entry.Key)+": "+asWritten(entry.Item))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	if node.Plain {
		return node.Text
	}
	return strconv.Quote(node.Text)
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
	case len(p.RequiredUnless) > 0:
		parts = append(parts, "required without "+alternatives(p.RequiredUnless, "or"))
	case p.Default != nil:
		parts = append(parts, "default "+value.Repr(p.Default))
	}
	return strings.Join(parts, ", ")
}
