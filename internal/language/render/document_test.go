package render

import (
	"errors"
	"strings"
	"testing"

	"brine/internal/value"
)

func document(t *testing.T, scope *Scope, source string) (*Document, error) {
	t.Helper()
	scope.Files.(tree)["a/b.sls"] = source
	return scope.Document(t.Context(), File{Path: "a/b.sls", SLS: "a.b"}, nil)
}

func utf16LE(ascii string) string {
	return "\xff\xfe" + strings.Join(strings.Split(ascii, ""), "\x00") + "\x00"
}

func TestDocuments(t *testing.T) {
	const clean, meaning = "#!jinja|yaml\n{% import_yaml './n.yaml' as n %}\na: |\n  {{ n.k }}\n  y\n",
		`{'a': 'x\ny\n'}`
	for source, want := range map[string]string{
		clean:                                   meaning,
		strings.ReplaceAll(clean, "\n", "\r\n"): meaning,
		byteOrderMark + clean:                   meaning,
		utf16LE(clean):                          meaning,
		"":                                      "None",
		"{# nothing #}\n":                       "None",
		"#!yaml\na: '{{ 1 }}'":                  "{'a': '{{ 1 }}'}",
		"#! jinja | yaml \na: {{ 1 }}":          "{'a': 1}",
		"#!yaml_jinja\na: {{ 1 }}":              "{'a': 1}",
		"#!/usr/bin/env x\na: {{ 1 }}":          "{'a': 1}",
		"#!json\n{\"a\": \"{{ 1 }}\"}":          "{'a': '{{ 1 }}'}",
		"#!jinja|json\n{\"a\": [{{ 1 }}]}":      "{'a': [1]}",
		"#!jinja|json\n":                        "None",
		"#!jinja|yaml\n{%- set x = 1 -%}\na: 1": "{'a': 1}",
	} {
		got, err := document(t, newScope(t, tree{"a/n.yaml": byteOrderMark + "k: x\r\n"}), source)
		if err != nil {
			t.Errorf("%q: %v", source, err)
		} else if value.Repr(got.Root.Value) != want {
			t.Errorf("%q: got %s, want %s", source, value.Repr(got.Root.Value), want)
		}
	}
}

func TestFaultsNameTheTemplatesLine(t *testing.T) {
	const padding = "{% for i in range(5) %}\nk{{ i }}: 1\n{% endfor %}\n"
	files := tree{"part.sls": "\nk3: 2\n", "bad.jinja": "\n\n{% if %}",
		"macro.jinja": "{% macro m() %}\n{{ nothing }}{% endmacro %}", "bad.yaml": "a: 1\n\tb: 2"}
	for source, parts := range map[string][]string{
		"#!py\n":                                        {"a/b.sls:1: ", `"py" is not supported`},
		"#!jinja|yaml|gpg\n":                            {"a/b.sls:1: ", `"gpg"`},
		"#!mako | yaml\n":                               {`"mako"`},
		"#!yaml|jinja\n":                                {"out of order"},
		"#!jinja\n":                                     {"text, not data"},
		"#!json\n{":                                     {"a/b.sls: "},
		"a: 1\nb: \xe9\n":                               {"a/b.sls:2: ", "UTF-8"},
		padding + "x: {{ nothing }}":                    {"a/b.sls:4: ", "nothing"},
		padding + "x: a: b":                             {"a/b.sls:4: ", "invalid YAML"},
		padding + "k2: 2":                               {`a/b.sls:4: "k2"`, "also on a/b.sls:2"},
		padding + "{% include 'part.sls' %}":            {`part.sls:2: "k3"`, "also on a/b.sls:2"},
		padding + "x: *{{ pillar.password }}":           {"a/b.sls:4: ", "alias"},
		padding + "x: !{{ pillar.password }} ":          {"a/b.sls:4: ", "tag"},
		"{% import 'bad.jinja' as x %}":                 {"bad.jinja:3: "},
		"\n{% import 'gone.jinja' as x %}":              {"a/b.sls:2: ", "gone.jinja"},
		"\n\n{% import_yaml 'bad.yaml' as x %}":         {"a/b.sls:3: ", "line 2", "tabs"},
		"{% from 'macro.jinja' import m %}{{ m() }}":    {"macro.jinja:2: "},
		"\n{{ raise('unsupported system') }}":           {"a/b.sls:2: unsupported system"},
		"{{ pillar.password|load_json }}":               {"load_json"},
		"{{ pillar.password|base64_decode }}":           {"base64"},
		"{{ pillar.password|strftime }}":                {"the time must be"},
		"{{ salt['slsutil.merge'](pillar.password) }}":  {"obj_a must be a map"},
		"{{ salt['pillar.get']('a', defualt=1) }}":      {"did you mean default"},
		"{{ salt['slsutil.renderer'](string='a: [') }}": {"a/b.sls:1: ", "<string>"},
	} {
		_, err := document(t, newScope(t, files), source)
		wantError(t, source, err, parts...)
		if _, ok := errors.AsType[*Error](err); !ok {
			t.Errorf("%q: the error is a %T", source, err)
		}
	}
}

func TestPlaceIsTheTemplatesLine(t *testing.T) {
	got, err := document(t, newScope(t, tree{"part.sls": "c: 1\n"}),
		"{% set x = [1,\n 2] %}\n{% for i in x %}\nk{{ i }}: 1\n{% endfor %}\n{% include 'part.sls' %}\n")
	if err != nil {
		t.Fatal(err)
	}
	var places []string
	for _, entry := range got.Root.Entries {
		places = append(places, got.Place(entry.Key).String())
	}
	if all := strings.Join(places, " "); all != "a/b.sls:4 a/b.sls:4 part.sls:1" {
		t.Errorf("got %s", all)
	}
}

func TestTheScopeBoundsYAML(t *testing.T) {
	scope := newScope(t, tree{})
	scope.MaxYAMLMarks = 10
	for _, source := range []string{"{{ range(20)|list }}", "{% do range(20)|list|string|load_yaml %}"} {
		_, err := document(t, scope, source)
		wantError(t, source, err, "more than 10 ")
	}
}

func TestOptsNameTheRenderers(t *testing.T) {
	scope := newScope(t, tree{})
	scope.Opts.Set("renderer", value.Text("yaml"))
	if got, err := document(t, scope, "'{{ 1 }}'"); err != nil || got.Root.Value != value.Text("{{ 1 }}") {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestShebang(t *testing.T) {
	for source, want := range map[string]Pipeline{"a: 1": {true, FormatYAML}, "#!json\n": {false, FormatJSON},
		"#!jinja": {true, FormatText}} {
		if got, err := Shebang(source); got != want || err != nil {
			t.Errorf("%q: got %v, %v", source, got, err)
		}
	}
}
