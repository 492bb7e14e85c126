package lint

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"brine/internal/function"
	"brine/internal/language/lint/outline"
	"brine/internal/language/render"
	"brine/internal/language/sls"
	"brine/internal/value"
)

// placeholderArguments lists the arguments that asPlainSLS passes on as a Hole, rather than as None,
// if Jinja computes them.
func placeholderArguments() []string {
	return []string{"name", "template", "onlyif", "unless", "check_cmd"}
}

// looseSpecs returns copies for checking a state that mixes the arguments of all branches and has
// placeholders for some values. They require no argument, since a macro may supply it, and they have
// no rules: scanValues and scanExclusive apply those to what is known.
func looseSpecs(specs []*function.Spec) (loose []*function.Spec) {
	for _, spec := range specs {
		copied := *spec
		copied.Options = slices.Clone(spec.Options)
		for i := range copied.Options {
			copied.Options[i].Required, copied.Options[i].Rules = false, function.Rules{}
		}
		loose = append(loose, &copied)
	}
	return loose
}

// scan checks the states in every branch of a template. It hands them to the real
// compiler, so that lint and a run cannot disagree about an argument.
func (t *tree) scan(ctx context.Context, file *source, declarations []outline.Declaration, loose []*function.Spec) {
	for _, declaration := range declarations {
		for _, state := range declaration.States {
			function := state.Module + "." + state.Function
			if !outline.IsFunctionName(function) {
				continue
			}
			document, lines := asPlainSLS(declaration.ID, function, state)
			place := func(in render.Place) render.Place {
				return at(file.path, lines[min(max(in.Line-1, 0), len(lines)-1)])
			}
			chunks, _ := sls.Compile(ctx, yamlScope(oneFile{t.files, document}), sls.Named(baseEnv, "scanned"))
			steps, findings := sls.Plan(chunks, t.withExtensions(loose, chunks))
			for _, finding := range findings {
				t.add(place(finding.Place), errorIf(finding.Fatal), "%v", finding.Cause)
			}
			for _, step := range steps {
				t.checkArguments(step.State, func(argument string, call *sls.Call, fatal bool, message string) {
					line, isIt := state.Number, func(a outline.Argument) bool { return a.Name == argument }
					if call != nil {
						line = place(call.Place).Line
					} else if i := slices.IndexFunc(state.Arguments, isIt); i >= 0 {
						line = state.Arguments[i].Number
					}
					t.add(at(file.path, line), errorIf(fatal), "%s", message)
				})
			}
			if spec := t.specs.Find(function); spec != nil {
				t.scanUnsupported(file, spec, state)
				t.scanValues(file, spec, state)
				t.scanExclusive(file, spec, state)
			}
		}
	}
}

// asPlainSLS writes one state as an SLS without Jinja. lines maps each line of that SLS to its line in the template.
func asPlainSLS(id, function string, state outline.State) (document string, lines []int) {
	var text strings.Builder
	fmt.Fprintf(&text, "{id: {%q: [\n", function)
	lines = []int{state.Number}
	seen := map[string]bool{"names": true}
	add := func(name string, item value.Value, line int) {
		if !seen[name] {
			fmt.Fprintf(&text, " %s,\n", value.AppendJSON(nil, value.NewMap().Set(name, item), -1))
			seen[name], lines = true, append(lines, line)
		}
	}
	for _, argument := range state.Arguments {
		switch item := argument.Value(); {
		case argument.IsRequisite(), outline.IsOpen(argument.Name),
			argument.Name == "retry" && !argument.IsWhollyCertain():
		case item != nil:
			add(argument.Name, item, argument.Number)
		case slices.Contains(placeholderArguments(), argument.Name):
			add(argument.Name, value.Text(outline.Hole), argument.Number)
		default:
			add(argument.Name, value.None{}, argument.Number)
		}
	}
	add("name", value.Text(id), state.Number)
	return text.String() + " ]}}\n", lines
}

// scanUnsupported finds unsupported arguments that asPlainSLS hides: those with a
// computed value, and those in a later branch.
func (t *tree) scanUnsupported(file *source, spec *function.Spec, state outline.State) {
	for _, argument := range state.Arguments {
		item := argument.Value()
		isKnown := item != nil
		if !isKnown {
			item = value.Text(outline.Hole)
		}
		_, findings := spec.Sift(value.NewMap().Set(argument.Name, item), nil)
		for _, finding := range findings {
			if finding.Fatal {
				// Some values are harmless, such as False, so a computed value gets only a warning.
				certain := isKnown || spec.Refusal(argument.Name).Harmless == nil
				t.add(at(file.path, argument.Number), errorIf(certain), "%s", finding.Text)
			}
		}
	}
}

// scanValues checks each value that is written out in the template, in whichever branch it is.
func (t *tree) scanValues(file *source, spec *function.Spec, state outline.State) {
	for i, argument := range state.Arguments {
		item := argument.Value()
		if item == nil || hasHole(item) || isOverridden(state, i) {
			continue
		}
		if err := sls.CheckValue(spec, argument.Name, item); err != nil {
			t.add(at(file.path, argument.Number), Error, "%v", err)
		}
	}
}

// scanExclusive reports arguments that exclude each other, if every minion gets them both.
func (t *tree) scanExclusive(file *source, spec *function.Spec, state outline.State) {
	grouped := function.Spec{Name: spec.Name}
	for _, param := range spec.Options {
		if param.Exclusive != "" {
			param.Required, param.RequiredUnless = false, nil
			grouped.Options = append(grouped.Options, param)
		}
	}
	given := value.NewMap()
	for _, argument := range state.Arguments {
		// A later branch may replace the argument with None.
		given.Delete(value.Text(argument.Name))
		item := argument.Value()
		if grouped.Param(argument.Name) == nil || item == nil || !argument.IsWhollyCertain() {
			continue
		}
		if sls.CheckValue(spec, argument.Name, item) == nil && !strings.Contains(value.Str(item), function.SlotMark) {
			given.Set(argument.Name, item)
		}
	}
	if _, err := sls.Bind(&grouped, given); err != nil {
		t.add(at(file.path, state.Number), Error, "%v", err)
	}
}

// isOverridden reports whether a run always ignores a state's argument, in favour of a later one or of `names`.
func isOverridden(state outline.State, index int) bool {
	name := state.Arguments[index].Name
	for i, other := range state.Arguments {
		if i > index && other.Name == name && !other.Conditional || name == "name" && other.Name == "names" {
			return true
		}
	}
	return false
}

// hasHole reports whether any part of a value is left to Jinja.
func hasHole(item value.Value) bool { return outline.IsOpen(string(value.AppendJSON(nil, item, -1))) }

// oneFile gives the same text for every path.
type oneFile struct {
	*files
	text string
}

func (f oneFile) Read(context.Context, string, string) ([]byte, error) { return []byte(f.text), nil }
