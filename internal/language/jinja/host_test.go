package jinja_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"brine/internal/language/jinja"
	"brine/internal/value"
)

var errHost = errors.New("the host refused")

func unary(work func(context.Context, value.Value) (value.Value, error)) jinja.Func {
	return func(ctx context.Context, args []value.Value, _ *value.Map) (value.Value, error) {
		return work(ctx, args[0])
	}
}

func hostEnvironment() *jinja.Environment {
	env := withFiles(map[string]string{
		"data": `{"dir": "{{ dir }}", "n": {{ n|d(0) }}}`, "bad": "{",
		"map": "{% import_json 'data' as data %}", "dir": "{{ dir }}",
	})
	env.Imported = func(name string) *value.Map { return value.NewMap().Set("dir", value.Text("of "+name)) }
	env.Filters = map[string]jinja.Func{
		"load_json": unary(func(_ context.Context, v value.Value) (value.Value, error) {
			return value.ParseJSON([]byte(v.(value.Text)))
		}),
		"load_text": unary(func(_ context.Context, v value.Value) (value.Value, error) { return v, nil }),
		"upper": unary(func(context.Context, value.Value) (value.Value, error) {
			return value.Text("replaced"), nil
		}),
		"nothing": unary(func(context.Context, value.Value) (value.Value, error) { return nil, nil }),
		"refuse":  unary(func(context.Context, value.Value) (value.Value, error) { return nil, errHost }),
		"plain":   unary(func(_ context.Context, v value.Value) (value.Value, error) { return jinja.Plain(v) }),
		"grow": unary(func(_ context.Context, v value.Value) (value.Value, error) {
			return v.(*value.Map).Set("grown", value.Bool(true)), nil
		}),
		"facts": func(ctx context.Context, args []value.Value, _ *value.Map) (value.Value, error) {
			text, errText := jinja.Str(ctx, args[0])
			items, errItems := jinja.Items(ctx, args[0])
			truth, errTruth := jinja.Truthy(ctx, args[0])
			equal, errEqual := jinja.Equal(ctx, args[0], args[1])
			less, errLess := jinja.Less(ctx, args[0], args[1])
			facts := fmt.Sprint(text, " ", len(items), truth, equal, less, args[0].TypeName() == "tuple")
			return jinja.NewTuple(value.Text(facts)),
				errors.Join(jinja.Defined(args[0]), errText, errItems, errTruth, errEqual, errLess)
		},
	}
	env.Tests = map[string]jinja.Func{
		"absent": unary(func(_ context.Context, v value.Value) (value.Value, error) {
			return value.Bool(jinja.IsUndefined(v)), nil
		}),
	}
	echo := jinja.Func(func(_ context.Context, args []value.Value, keywords *value.Map) (value.Value, error) {
		return value.NewList(value.NewList(args...), keywords), nil
	})
	env.Globals = value.NewMap().Set("dir", value.Text("top")).Set("echo", echo).Set("odict", jinja.Func(jinja.Dict)).
		Set("object", members{value.NewMap().Set("a.b", echo)})
	return env
}

func TestHostExtendsTheLanguage(t *testing.T) {
	for source, want := range map[string]string{
		"{{ echo(1, 'a'|safe, *[2], k=3, **{'j': 4}) }}{{ echo() }}": "[[1, 'a', 2], {'k': " +
			"3, 'j': 4}][[], {}]",
		"{{ 'a'|upper }} {{ ['a']|map('upper')|list }} {{ 1|nothing }}": "replaced " +
			"['replaced'] None",
		"{{ nope is absent }} {{ [1, nope]|reject('absent')|list }}": "True [1]",
		"{% set d = {} %}{% do d|grow %}{{ d }}":                     "{'grown': True}",
		"{{ 'a.b' in object, 'c' in object, object['a.b'] is callable, echo == echo.x|d }}": "(True, False, True, " +
			"False)",
		"{{ odict([('z', 1)], a=2) }}": "{'z': 1, 'a': 2}",
		"{{ (1, 2)|facts((1.0, 2)) }}{{ ()|facts((1,)) }}": "('(1, 2) 2 true " +
			"true false true',)('() 0 false false true true',)",
		"{{ {'a': (range(2), {'k': 'v'|safe}.items(), [0, 1]|select)}|plain }}": "{'a': [[0, 1], " +
			"[['k', 'v']], [1]]}",
		"{% set a = [[]] %}{% do (a|plain)[0].append(1) %}{{ a }}": "[[]]",
		"{% import_json 'data' as d %}{{ d }}": "{'dir': 'of data', " +
			"'n': 0}",
		"{% set n = 2 %}{% import_json 'data' as d with context %}{{ d }}":                    "{'dir': 'top', 'n': 2}",
		"{% from 'map' import data %}{{ data.n }}":                                            "0",
		"{% import_text 'dir' as t %}{{ t is string }} {% include 'dir' %}":                   "True top",
		"{% for n in [1] %}{% load_json as d %}[{{ n }}]{% endload %}{{ d + d }}{% endfor %}": "[1, 1]",
		"{% profile as 'part' %}{% set x = 1 %}a{% endprofile %}{{ x }}":                      "a1",
	} {
		if output, err := render(t.Context(), hostEnvironment(), source, nil); err != nil || output.Text != want {
			t.Errorf("%q gave %q, %v; want %q", source, output.Text, err, want)
		}
	}
}

func TestHostFaultsGetTheTemplatesLine(t *testing.T) {
	for source, want := range map[string]string{
		"\n{{ 1|refuse }}":               "main:2: the host refused",
		"{{ [nope]|plain }}":             `main:1: "nope" is undefined`,
		"{{ nope|facts(1) }}":            `main:1: "nope" is undefined`,
		"{{ [echo]|plain }}":             "main:1: a value of type function is not data",
		"{{ {(1,): 2}|plain }}":          "main:1: a map whose key is a tuple is not data",
		"\n{% import_json 'bad' as d %}": "main:2: in the output of bad: ",
		"{% import_yaml 'data' as d %}":  `main:1: in the output of data: there is no filter "load_yaml"`,
		"{{ 1|grow }}":                   "main:1: internal error: ",
	} {
		if _, err := render(t.Context(), hostEnvironment(), source, nil); err == nil ||
			!strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q gave %v; want %q", source, err, want)
		}
	}
}

func TestLoadIsAskedOnceAndItsFaultsAreKept(t *testing.T) {
	var asked []string
	env := &jinja.Environment{Load: func(_ context.Context, name, from string) (*jinja.Template, error) {
		switch asked = append(asked, from+">"+name); name {
		case "a":
			return jinja.Parse("dir/a", "{% include 'b' ignore missing %}", jinja.Syntax{})
		case "b":
			return nil, fmt.Errorf("b: %w", fs.ErrNotExist)
		}
		return nil, errHost
	}}
	_, err := render(t.Context(), env,
		"{% for _ in [1, 2] %}{% include 'a' %}{% endfor %}{% include 'c' ignore missing %}", nil)
	if got := strings.Join(asked, " "); got != "main>a dir/a>b main>c" || !errors.Is(err, errHost) {
		t.Errorf("asked for %s, and got %v", got, err)
	}
}
