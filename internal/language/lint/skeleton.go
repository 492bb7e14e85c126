package lint

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"brine/internal/language/lint/outline"
	"brine/internal/language/render"
	"brine/internal/language/sls"
	shared "brine/internal/module/all"
	"brine/internal/value"
)

// skeletons is a render.Files that reduces each SLS to the ids, includes and
// requisites that every minion gets, each on its original line. Compiling those finds
// cycles and duplicate ids even in files that do not render.
type skeletons struct {
	*stateCheck
	served map[string]bool
	// sawExclude is set if a file has `exclude`, which may remove a state from a cycle.
	sawExclude bool
}

func (c *stateCheck) checkSkeletons(ctx context.Context, slsFiles []*source) {
	s := &skeletons{stateCheck: c, served: map[string]bool{}}
	for _, file := range slsFiles {
		if s.sawExclude = false; s.served[file.path] {
			continue
		}
		chunks, findings := sls.Compile(ctx, yamlScope(s), sls.Named(baseEnv, file.file().SLS))
		for _, finding := range append(findings, sls.Check(chunks, nil)...) {
			// A skeleton can fail to render only because it has an id twice.
			if finding.Kind == sls.Cycle && !s.sawExclude || finding.Kind == sls.DuplicateID ||
				finding.Kind == sls.Unrendered {
				c.add(finding.Place, Error, "%v", finding.Cause)
			}
		}
	}
}

func yamlScope(files render.Files) *render.Scope {
	return &render.Scope{
		Functions: shared.Functions,
		Env:       baseEnv, Files: files, Opts: value.NewMap().Set("renderer", value.Text("yaml")),
	}
}

// lineWriter writes YAML's flow style, in which lines may break anywhere.
type lineWriter struct {
	strings.Builder
	breaks int
}

func (w *lineWriter) at(line int, format string, texts ...string) {
	for ; w.breaks < line-1; w.breaks++ {
		w.WriteString("\n ")
	}
	quoted := make([]any, len(texts))
	for i, text := range texts {
		quoted[i] = value.AppendJSON(nil, value.Text(text), -1)
	}
	fmt.Fprintf(w, format, quoted...)
}

func (s *skeletons) Read(ctx context.Context, env, path string) ([]byte, error) {
	file := s.sources[path]
	if file == nil || env != baseEnv {
		_, err := s.files.Read(ctx, env, path)
		return nil, err
	}
	s.served[path] = true
	s.sawExclude = s.sawExclude || slices.ContainsFunc(file.Lines, func(line *outline.Line) bool {
		return strings.HasPrefix(line.Text, "exclude")
	})
	var w lineWriter
	w.WriteString("{include: [")
	for _, item := range file.Includes() {
		if name, _, hasColon := item.Pair(); item.IsCertain() && !hasColon {
			w.at(0, "%s, ", name)
		}
	}
	w.WriteString("], ")
	for _, declaration := range s.declared[path] {
		// YAML limits the length of a key.
		if declaration.IsCertain() && !declaration.Extends && len(declaration.States) > 0 && len(declaration.ID) < 150 {
			w.at(declaration.Number, "%s: {", declaration.ID)
			w.states(declaration.States)
			w.WriteString("}, ")
		}
	}
	return []byte(w.String() + "}"), nil
}

func (w *lineWriter) states(states []outline.State) {
	seen := map[string]bool{}
	for _, state := range states {
		if state.Conditional || outline.IsOpen(state.Module) || seen[state.Module] {
			continue
		}
		seen[state.Module] = true
		w.at(state.Number, "%s: [", state.Module+".any")
		for _, argument := range state.Arguments {
			if argument.Name == "name" && argument.IsWhollyCertain() {
				w.at(argument.Number, "{name: %s}, ", argument.Word)
			} else if argument.IsRequisite() && argument.IsCertain() {
				w.requisite(argument)
			}
		}
		w.WriteString("], ")
	}
}

func (w *lineWriter) requisite(argument outline.Argument) {
	w.at(argument.Number, "{%s: [", argument.Name)
	for _, item := range argument.Items() {
		switch module, wanted, hasModule := item.Pair(); {
		case !item.IsCertain():
		case hasModule:
			w.at(item.Number, "{%s: %s}, ", module, wanted)
		default:
			w.at(item.Number, "%s, ", module)
		}
	}
	w.WriteString("]}, ")
}
