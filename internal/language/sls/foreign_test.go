package sls_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"brine/internal/catalog"
	"brine/internal/language/render"
	"brine/internal/language/sls"
	"brine/internal/value"
)

// mine is a host whose mine has one entry.
type mine struct{ entry value.Value }

func (mine) Has(string) bool { return true }

func (m mine) Call(context.Context, string, []value.Value, *value.Map) (value.Value, int, error) {
	return value.NewMap().Set("web1", m.entry), 0, nil
}

func TestTextFromTheMineIsOnlyAValue(t *testing.T) {
	specs := catalog.States()
	const hostile = `"a; id\nevil:\n  cmd.run: []"`
	for _, c := range []struct{ source, entry, want string }{
		{"a: {test.nop: [name: {{ x }}]}", hostile, `test.nop "a; id\nevil:\n  cmd.run: []"`},
		{"ping {{ x }}: cmd.run", `"10.0.0.1"`, `cmd.run "ping 10.0.0.1"`},
		{"a: {cmd.run: {{ [{'name': 'a; echo ' ~ x}]|json }}}", `"b"`, `cmd.run "a; echo b"`},
		{"ping {{ x }}: cmd.run", hostile, "filter quote"},
		{"a: {cmd.run: [names: ['ping {{ x }}']]}", hostile, "filter quote"},
		{"a: {test.nop: [onlyif: ping {{ x }}]}", hostile, "filter quote"},
		{"a: {module.run: [cmd.run: [ping {{ x }}]]}", hostile, "filter quote"},
		{"{% do salt['cmd.shell']('ping ' ~ x) %}", hostile, "filter quote"},
		{"a: {test.nop: [unless: {{ x }}]}", `{"fun": "system.reboot"}`, "name of an argument"},
		{"a: {test.nop: [names: [{{ x }}]]}", `{"n": [{"onlyif": "id"}]}`, "name of an argument"},
		{"a: {test.nop: [name: {{ x }}]}", `"__slot__:salt:cmd.run(id)"`, "a slot"},
		{"reboot: {{ x }}", `"cmd.run"`, "module of a state"},
		{"{{ x }}: [other]", `"include"`, "cannot give the id"},
		{"include: [roles.{{ x }}]", `"*"`, "plain name"},
		{"/f: {file.managed: [source: {{ x }}, template: jinja]}", `"/tmp/planted"`, "cannot name the template"},
		{"/f: {file.managed: [source: [{'/srv/{{ x }}': h}], template: jinja]}", `"../tmp/planted"`, "cannot put .."},
		{"/f: {file.managed: [contents: {{ x }}, template: jinja]}", `"{{ pillar }}"`, "rendered as Jinja"},
	} {
		scope := newScope(func(string) string { return "" })
		entry, err := value.ParseJSON([]byte(c.entry))
		if err != nil {
			t.Fatal(err)
		}
		scope.Host = mine{entry}
		source := "{% set x = salt['mine.get']('*', 'x').web1 %}" + c.source
		document, err := scope.DocumentOf(t.Context(), render.File{Env: "base", Path: "a.sls"}, []byte(source), nil)
		got := fmt.Sprint(err)
		if err == nil {
			tree := sls.LoadDocument(t.Context(), scope, document)
			chunks := tree.Compile()
			if findings := slices.Concat(tree.Findings, sls.Check(chunks, specs)); len(findings) > 0 ||
				len(chunks) != 1 {
				got = fmt.Sprint(findings)
			} else {
				got = fmt.Sprintf("%s %q", chunks[0].FullFunction(), chunks[0].Name)
			}
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.source, got, c.want)
		}
	}
}
