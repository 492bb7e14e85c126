package lint

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"brine/internal/language/lint/outline"
	"brine/internal/language/render"
	"brine/internal/language/sls"
	"brine/internal/statespec"
	"brine/internal/value"
)

// looseSpecs require no argument, since a macro or another branch may give it.
func looseSpecs(specs []*statespec.Spec) (loose []*statespec.Spec) {
	for _, spec := range specs {
		copied := *spec
		copied.Options = slices.Clone(spec.Options)
		for i := range copied.Options {
			copied.Options[i].Required = false
		}
		loose = append(loose, &copied)
	}
	return loose
}

// scan checks the states of every branch of a template. The compiler is the judge,
// so that lint and a run cannot differ on what an argument means.
func (t *tree) scan(ctx context.Context, file *source, declarations []outline.Declaration, loose []*statespec.Spec) {
	for _, declaration := range declarations {
		for _, state := range declaration.States {
			function := state.Module + "." + state.Function
			if !outline.IsFunctionName(function) {
				continue
			}
			document, lines := standIn(declaration.ID, function, state)
			place := func(in render.Place) render.Place { return at(file.path, lines[min(max(in.Line-1, 0), len(lines)-1)]) }
			chunks, _ := sls.Compile(ctx, yamlScope(oneFile{t.files, document}), sls.Named(baseEnv, "scanned"))
			steps, findings := sls.Plan(chunks, t.withExtensions(loose, chunks))
			for _, finding := range findings {
				t.add(place(finding.Place), errorIf(finding.Fatal), "%v", finding.Cause)
			}
			for _, step := range steps {
				t.checkArguments(step.State, func(argument string, call *sls.Call, fatal bool, message string) {
					line := state.Number
					if call != nil {
						line = place(call.Place).Line
					} else if i := slices.IndexFunc(state.Arguments, func(a outline.Argument) bool { return a.Name == argument }); i >= 0 {
						line = state.Arguments[i].Number
					}
					t.add(at(file.path, line), errorIf(fatal), "%s", message)
				})
			}
			t.scanUnsupported(file, function, state)
		}
	}
}

// standIn writes a state as an SLS of its own, and returns the template's line for each of that one's.
func standIn(id, function string, state outline.State) (document string, lines []int) {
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
		case argument.IsRequisite(), outline.IsOpen(argument.Name), argument.Name == "retry" && !argument.IsWhollyCertain():
		case item != nil:
			add(argument.Name, item, argument.Number)
		case slices.Contains([]string{"name", "template", "onlyif", "unless", "check_cmd"}, argument.Name):
			add(argument.Name, value.Text(outline.Hole), argument.Number)
		default:
			add(argument.Name, value.None{}, argument.Number)
		}
	}
	add("name", value.Text(id), state.Number)
	return text.String() + " ]}}\n", lines
}

// scanUnsupported covers what standIn leaves out: a value that is unknown, and an argument's other branches.
func (t *tree) scanUnsupported(file *source, function string, state outline.State) {
	found := slices.IndexFunc(t.specs, func(spec *statespec.Spec) bool { return spec.Name == function })
	for _, argument := range state.Arguments {
		item := argument.Value()
		isKnown := item != nil
		if found < 0 {
			return
		} else if !isKnown {
			item = value.Text(outline.Hole)
		}
		_, findings := t.specs[found].Sift(value.NewMap().Set(argument.Name, item), nil)
		for _, finding := range findings {
			// At a value that asks for nothing it does no harm.
			unsupported := t.specs[found].Unsupported
			hasHarmless := slices.ContainsFunc(unsupported, func(u statespec.Unsupported) bool { return u.Name == argument.Name && u.Harmless != nil })
			if finding.Fatal {
				t.add(at(file.path, argument.Number), errorIf(isKnown || !hasHarmless), "%s", finding.Text)
			}
		}
	}
}

// oneFile gives the same text for every path.
type oneFile struct {
	*files
	text string
}

func (f oneFile) Read(context.Context, string, string) ([]byte, error) { return []byte(f.text), nil }
