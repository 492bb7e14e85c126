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

// complaint is told of a fault in an argument, or else in a call.
type complaint func(argument string, call *sls.Call, fatal bool, message string)

// checkArguments finds what a run would meet only at the state's turn.
func (t *tree) checkArguments(state *sls.State, complain complaint) {
	for _, call := range state.Calls {
		if problem := t.lack(call.Function); problem != "" && !outline.IsOpen(call.Function) {
			complain("", &call, true, problem)
		}
	}
	if state.Module == "module" {
		t.checkModuleCalls(state, complain)
		return
	}
	language, _ := state.Arguments.Get("template")
	name, _ := language.(value.Text)
	if name != "" && name != "jinja" && name != "False" && name != outline.Hole &&
		!strings.HasPrefix(string(name), function.SlotMark) {
		complain("template", nil, true, fmt.Sprintf("there is no template language %.40q: Brine renders only jinja", name))
	}
	t.checkSources(state, name == "jinja", complain)
}

func (t *tree) checkModuleCalls(state *sls.State, complain complaint) {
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
		if problem := t.lack(function); problem != "" && outline.IsFunctionName(function) {
			complain(argument, nil, true, problem)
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

func (t *tree) checkSources(state *sls.State, isTemplate bool, complain complaint) {
	sources := sourcesOf(state)
	mayExist := len(sources) == 0 || state.Env != ""
	for _, source := range sources {
		scheme, rest, isURL := strings.Cut(source, "://")
		if isURL && !slices.Contains([]string{"salt", "file", "http", "https"}, strings.ToLower(scheme)) && !strings.ContainsAny(scheme, outline.Hole+":") {
			complain("source", nil, true, fmt.Sprintf("Brine cannot fetch %.20s:// sources: serve the file by salt:// or https://", scheme))
		}
		name := path.Clean(strings.TrimLeft(rest, "/"))
		mayExist = mayExist || scheme != "salt" || strings.ContainsAny(name, outline.Hole+"?") || name == "." || t.has(name) || t.has(name+"/")
		if scheme == "salt" && isTemplate {
			t.checkTemplates(name)
		}
	}
	if !mayExist {
		complain("source", nil, false, fmt.Sprintf("there is no file %.200s%s", sources[len(sources)-1], otherRoot))
	}
}

// checkTemplates checks a source that a state renders, or all that is in a folder of them.
func (t *tree) checkTemplates(name string) {
	for _, path := range t.under(name) {
		if (path != name && !strings.HasPrefix(path, name+"/")) || strings.HasSuffix(path, "/") || t.sources[path] != nil {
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
