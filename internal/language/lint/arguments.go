package lint

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"brine/internal/function"
	"brine/internal/language/lint/outline"
	"brine/internal/language/sls"
	"brine/internal/value"
)

// problemFunc receives a problem with an argument or, if call is set, with a function that the state calls.
type problemFunc func(argument string, call *sls.Call, fatal bool, message string)

// checkArguments finds the problems that a run would meet only when it reaches the state.
func (t *tree) checkArguments(state *sls.State, report problemFunc) {
	for _, call := range state.Calls {
		if problem := t.whyUnavailable(call.Function); problem != "" && !outline.IsOpen(call.Function) {
			report("", &call, true, problem)
		}
	}
	if state.Module == "module" {
		t.checkModuleCalls(state, report)
		return
	}
	language, _ := state.Arguments.Get("template")
	name, _ := language.(value.Text)
	if name != "" && name != "jinja" && name != "False" && name != outline.Hole &&
		!strings.HasPrefix(string(name), function.SlotMark) {
		report("template", nil, true,
			fmt.Sprintf("there is no template language %.40q: Brine renders only jinja", name))
	}
	t.checkSources(state, name == "jinja", report)
}

func (t *tree) checkModuleCalls(state *sls.State, report problemFunc) {
	arguments := map[string]string{}
	for key := range state.Arguments.All() {
		if function, _, _ := strings.Cut(value.Str(key), ":"); strings.Contains(function, ".") {
			arguments[value.Str(key)] = function
		}
	}
	if len(arguments) == 0 && state.Arguments != nil {
		arguments["name"] = state.Name
	}
	for argument, function := range arguments {
		if problem := t.whyUnavailable(function); problem != "" && outline.IsFunctionName(function) {
			report(argument, nil, true, problem)
		}
	}
}

// sourcesOf returns the alternatives of the argument source. One may be a map of a URL to its hash.
func sourcesOf(state *sls.State) (sources []string) {
	given, _ := state.Arguments.Get("source")
	items := []value.Value{given}
	if list, isList := given.(*value.List); isList {
		items = list.Items
	}
	for _, item := range items {
		withHash, _ := item.(*value.Map)
		for url := range withHash.All() {
			item = url
		}
		if url, isText := item.(value.Text); isText {
			sources = append(sources, string(url))
		}
	}
	return sources
}

func (t *tree) checkSources(state *sls.State, isTemplate bool, report problemFunc) {
	sources := sourcesOf(state)
	mayExist := len(sources) == 0 || state.Env != ""
	// A declared format has its own error for a bad scheme, unless a part of the value is unknown.
	hasFormat := false
	if spec := t.specs.Find(state.Module + "." + state.Function); spec != nil && spec.Param("source") != nil {
		hasFormat = spec.Param("source").Format != ""
	}
	for _, source := range sources {
		scheme, rest, isURL := strings.Cut(source, "://")
		if isURL && !slices.Contains([]string{"salt", "file", "http", "https"}, strings.ToLower(scheme)) &&
			!strings.ContainsAny(scheme, outline.Hole+":") && (!hasFormat || strings.Contains(rest, outline.Hole)) {
			report("source", nil, true,
				fmt.Sprintf("Brine cannot fetch %.20s:// sources: serve the file by salt:// or https://", scheme))
		}
		name := path.Clean(strings.TrimLeft(rest, "/"))
		mayExist = mayExist || scheme != "salt" || strings.ContainsAny(name, outline.Hole+"?") || name == "." ||
			t.has(name) || t.has(name+"/")
		if scheme == "salt" && isTemplate {
			t.checkTemplates(name)
		}
	}
	if !mayExist {
		report("source", nil, false, fmt.Sprintf("there is no file %.200s%s", sources[len(sources)-1], otherRoot))
	}
}

// checkTemplates checks a source that a state renders as a template. For a folder, it checks every file in it.
func (t *tree) checkTemplates(name string) {
	for _, path := range t.under(name) {
		if (path != name && !strings.HasPrefix(path, name+"/")) || strings.HasSuffix(path, "/") ||
			t.sources[path] != nil {
			continue
		}
		// A file without tags may be in any encoding, and one with a NUL is copied as it is.
		data, _ := t.content(path, maxGuessed)
		has := func(part string) bool { return bytes.Contains(data, []byte(part)) }
		if !has("\x00") && slices.ContainsFunc([]string{"{{", "{%", "{#"}, has) {
			t.source(path)
		}
	}
}
