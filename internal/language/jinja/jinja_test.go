package jinja_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"testing"

	"brine/internal/language/jinja"
	"brine/internal/language/jinja/filters"
	"brine/internal/value"
	"brine/internal/value/valuetest"
)

func TestFaultsNameTheirCauseAndPlace(t *testing.T) {
	env := withFiles(map[string]string{
		"lib":    "{% set apache = 1 %}\n{% macro f(x) %}\n{{ x.port }}{% endmacro %}",
		"outer":  "\n\n{% include 'inner' %}",
		"inner":  "\n{{ 1 / 0 }}",
		"broken": "a\n{% if %}",
		"base":   "\n\n\n{% block b %}{% endblock %}",
	})
	variables := valuetest.JSON(t, `{"pillar": {"app": {"port": 80, "names": []}}, "key": "aap"}`).(*value.Map)
	for source, want := range map[string]string{
		"a\n{{ pilar }}":                                     `main:2: "pilar" is undefined; did you mean "pillar"?`,
		"{% set local = 1 %}{{ locl }}":                      `main:1: "locl" is undefined; did you mean "local"?`,
		"{{ pillar.app.prot }}":                              `main:1: pillar.app (map) has no key "prot"; did you mean "port"?`,
		"{{ pillar['app'].names[-1] }}":                      `main:1: pillar["app"].names (list) has no item -1`,
		"{{ pillar[key] }}":                                  `main:1: pillar (map) has no key for key (text); did you mean "app"?`,
		"{{ key.stirp() }}":                                  `main:1: key (text) has no attribute "stirp"; did you mean "strip"?`,
		"{{ [1,\n2,\nnope.x,\n4] }}":                         `main:3: "nope" is undefined`,
		"{% if 0 %}\n{% elif nope %}{% endif %}":             `main:2: "nope" is undefined`,
		"{{ [nope] }}":                                       `main:1: "nope" is undefined`,
		"{{ key|uper }}":                                     `main:1: there is no filter "uper"; did you mean "upper"?`,
		"{{ key|indent(widht=2) }}":                          `main:1: indent has no argument "widht"; did you mean "width"?`,
		"{{ key + 1 }}":                                      `main:1: cannot apply + to text and integer; join them with ~`,
		"{{ pillar.app.port() }}":                            `main:1: pillar.app.port is of type integer, and cannot be called`,
		"{{ key|select }}":                                   `main:1: a generator cannot be printed; add |list or |join`,
		"{{ pillar.items }}":                                 `main:1: items is a function and cannot be printed; call it with (), or write ['items'] for a key of that name`,
		"{% from 'lib' import apach %}\n{{ apach }}":         `main:2: lib does not define "apach"; did you mean "apache"?`,
		"{% from 'lib' import f %}\n\n{{ f({}) }}":           `lib:3: x (map) has no key "port" (called from main:3)`,
		"{% from 'lib' import f %}\n{{ f(pillar.app) + 1 }}": `main:2: cannot apply + to text and integer; join them with ~`,
		"{% import 'outer' as o %}":                          `inner:2: division by zero (included from outer:3, imported from main:1)`,
		"\n\n{% include 'broken' %}":                         `broken:2: expected a value, but found "%}" (loaded from main:3)`,
		"{% include ['a', 'b'] %}":                           `main:1: there is no template "a" or "b"`,
		"{% extends 'base' %}\n{% block b %}{{ 1 // 0 }}{% endblock %}": `main:2: division by zero (placed from base:4, extended from main:1)`,
		"\n{% for x in y %}\n\n":   `main:2: this for has no {% endfor %}`,
		"{% if x %}\n{% endfor %}": `main:2: found endfor, but the if on line 1 needs its endif first`,
		"{% inlcude 'a' %}":        `main:1: there is no statement "inlcude"; did you mean "include"?`,
		"{% if {{ x }} %}":         `main:1: expected a value, but found "{"; inside a tag, write a variable without {{ }}`,
		"\r\n{{ 0644 }}":           `main:2: a number cannot start with 0; put it in quotes, or write 0o for octal`,
		"a\n\xff":                  `main:2: this line is not UTF-8; convert the file`,
	} {
		if _, err := render(t.Context(), env, source, variables); fmt.Sprint(err) != want ||
			errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%q\n gave %v\n want %s", source, err, want)
		}
	}
}

// Every filter, test and method meets every awkward value, as its subject and as its arguments.
func TestFaultsNeverQuoteAValue(t *testing.T) {
	operands := []string{"secret", "[secret]", "{'k': secret}", "secret.encode()", "-1", "1.5", "none", "nope"}
	forms := []string{"A + B", "A % B", "A < B", "A in B", "A[B]", "A[B:]", "A(B)", "range(A, B)", "dict(A)",
		"1 'hunter2'"}
	for name := range filters.Filters() {
		forms = append(forms, "A|"+name, "A|"+name+"(B)", "A|"+name+"(1, B)")
	}
	for name := range filters.Tests() {
		forms = append(forms, "[A]|select('"+name+"')|list", "[A]|select('"+name+"', B)|list")
	}
	for name := range strings.FieldsSeq("index pop remove split format encode decode join center update insert " +
		"translate sort") {
		forms = append(forms, "(A)."+name+"(B)")
	}
	// These take the name of an attribute or a filter, which a message does give.
	named := []string{"attr", "groupby", "map", "selectattr", "rejectattr", "select", "reject", "sum", "join", "min",
		"max", "unique"}
	variables := value.NewMap().Set("secret", value.Text("hunter2"))
	for _, form := range forms {
		takesName := slices.ContainsFunc(named, func(name string) bool {
			return strings.HasPrefix(form, "A|"+name+"(")
		})
		for _, a := range operands {
			for _, b := range operands {
				source := "{{ " + strings.NewReplacer("A", a, "B", b).Replace(form) + " }}"
				_, err := render(t.Context(), withFiles(nil), source, variables)
				if isInternal(err) || (strings.Contains(fmt.Sprint(err), "hunter") && (!takesName || b != "secret")) {
					t.Errorf("%s: %v", source, err)
				}
			}
		}
	}
}

func TestOriginFollowsEachLine(t *testing.T) {
	env := withFiles(map[string]string{
		"part": "{# note #}\npart:2\n{{ 'part:3' }}",
		"lib": "\n\n{% macro state() %}\nlib:4\n{% if true %}\nlib:6{% endif %}\n{% endmacro %}{% macro word() " +
			"%}x{% endmacro %}",
	})
	// Each line of the output starts with the place that it should be traced to.
	output, err := render(t.Context(), env, `main:1
{% from 'lib' import state, word -%}

{% for _ in [1, 2] %}
main:5 {{ word() }}
  {{ 'main:6\nmain:6' }}
{%- endfor %}
{% include 'part' %}
{% include 'part' without context %}
{{ state() }}
  {{ state()|indent(2) }}
{{ state()|trim }}
main:13 {{ state() }}
{% filter indent(2) %}
main:15
{% endfilter %}
{% raw %}main:17
main:18{% endraw %}
{% if true -%}
   main:20 {{ 1 +
   2 }} a
main:22{% endif %}`, nil)
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for i, line := range strings.Split(output.Text, "\n") {
		if words := strings.Fields(line); len(words) > 0 {
			checked++
			if name, number := output.Origin(i + 1); fmt.Sprint(name, ":", number) != words[0] {
				t.Errorf("line %d, %q, is traced to %s:%d", i+1, line, name, number)
			}
		}
	}
	if checked != 25 {
		t.Errorf("checked %d lines of %q", checked, output.Text)
	}
}

func TestUses(t *testing.T) {
	template, err := jinja.Parse("main", `{% from 'map.jinja' import m %}{% import_yaml 'a.yaml' as a %}
{% if false %}{{ salt['pillar.get']('a').b|yaml|upper }}{% endif %}
{% macro f(x=salt.cmd.run('id')) %}{{ x is match('a') or x is string }}{% endmacro %}
{% include ['x', name] %}{% include 'y' ignore missing %}{% include 'z' ~ 1 %}
{{ l|map('json')|selectattr('a', 'list')|select('odd') }}{{ grains.a[k.b] }}
{% filter md5 %}{% endfilter %}{% extends 'base' %}`, jinja.Syntax{})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, use := range template.Uses() {
		kind := [...]string{jinja.UseFilter: "filter", jinja.UseTest: "test", jinja.UseTemplate: "template",
			jinja.UseMember: "member"}[use.Kind]
		got = append(got, strings.TrimSuffix(fmt.Sprint(use.Line, " ", kind, " ", use.Name, " ", use.Optional),
			" false"))
	}
	want := []string{
		"1 template map.jinja", "1 template a.yaml", "1 filter load_yaml", "2 filter yaml", "2 member salt.pillar.get",
		"3 member salt.cmd.run", "3 test match", "4 template x true", "4 template y true",
		"5 test list", "5 filter json", "5 member grains.a", "5 member k.b", "6 filter md5", "6 template base",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestOneTemplateServesManyGoroutines(t *testing.T) {
	template, err := jinja.Parse("main", "{% set l = [] %}{% for i in range(n) %}{% do l.append(i|string) %}{% "+
		"endfor %}{{ l|length }}", jinja.Syntax{})
	if err != nil {
		t.Fatal(err)
	}
	env := withFiles(nil)
	var group sync.WaitGroup
	for n := range 8 {
		group.Go(func() {
			output, err := env.Render(context.Background(), template, value.NewMap().Set("n", value.Int(n*100)))
			if err != nil || output.Text != fmt.Sprint(n*100) {
				t.Errorf("got %q, %v", output.Text, err)
			}
		})
	}
	group.Wait()
}
