package render

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"brine/internal/language/jinja"
	"brine/internal/value"
)

var foreignFiles = tree{
	"lib.jinja":   "{% macro host(v) %}name: {{ v }}\nport: 80{% endmacro %}",
	"data.yaml":   "k: {{ grains.x }}\nother: 1",
	"hosts/a.txt": "a: 1",
	"secret.sls":  "password: hunter2",
}

// withGrain renders an SLS with the grain x, which is foreign if distrusted.
func withGrain(t *testing.T, source string, x value.Value, distrusted bool) (value.Value, error) {
	t.Helper()
	scope := &Scope{Grains: value.NewMap().Set("x", value.Clone(x)), Opts: value.NewMap(), Files: foreignFiles,
		Functions: AllFunctions}
	if distrusted {
		scope.DistrustMinion()
	}
	document, err := scope.DocumentOf(t.Context(), File{Env: baseEnv, Path: "a.sls"},
		[]byte("{% set x = grains.x -%}\n"+source), nil)
	if err != nil {
		return nil, err
	}
	return document.Root.Value, nil
}

func TestOrdinaryForeignValuesRenderAsTrustedOnesDo(t *testing.T) {
	t.Parallel()
	words := []string{`"web1"`, `"8080"`, `"true"`, `"1.10"`, `"007"`, `"null"`, `""`, `"Amazon Linux"`, `"fe80::1"`,
		`"é"`, `80`, `null`}
	lists := []string{`["a", "b c", 1, null]`, `["it's", "C:\\dir"]`, `[]`}
	maps := []string{`{"b": "1", "a": ["x", 2.5], "c": {"d": true}}`}
	lines := []string{`"a\nb"`, `"a: 1\n  b # c\n\nd\n"`, `"one\n\n"`, `"one"`}
	for source, values := range map[string][]string{
		"a: {{ x }}\nb: '{{ x }}'\nc: \"{{ x }}\"\nd: n-{{ x }}\ne: {{ x }} # {{ x }}\nf: {{ x }}{{ x }}":          words,
		"k{{ x }}: 1\nl:\n  - {{ x }}\n  - [n{{ x }}, b]\nm: &m {{ x }}\nn: *m":                                    words,
		"{{ 'a: ' ~ x }}\n{{ 'b: %s' % x }}\n{{ 'c: {}'.format(x) }}\n{{ 'd: ' + x|string }}":                      words,
		"{{ 'a: %(x)s' % grains }}\n{{ 'b: {x}'.format(**grains) }}\n{{ 'c: %s'|format(x) }}":                      words,
		"{{ ['a: ' ~ x, 'b: 2']|join('\\n') }}\n{{ ('C: ' ~ x)|lower }}\n{{ ('d= ' ~ x)|replace('=', ':') }}":      words,
		"{% from 'lib.jinja' import host %}a:\n  {{ host(x)|indent(2) }}\nb:\n{{ host(x)|trim|indent(2, true) }}":  words,
		"{% from 'lib.jinja' import host %}{% for l in host(x).split('\\n') %}\n{{ l }}{% endfor %}":               words,
		"{% import_yaml 'data.yaml' as d %}a: {{ d }}\nb: {{ d|json }}\n{{ d|yaml(False) }}":                       words,
		"{% load_yaml as d %}\nk: {{ x }}\n{% endload %}a: {{ d.k is number }}\nb: {{ d|yaml }}":                   words,
		"a: {{ x|json }}\nb: {{ x|yaml }}\nc: {{ x|yaml_encode }}\nd: {{ x|yaml_dquote }}\ne: {{ x|pprint }}":      words,
		"a: {{ x|string|quote }}\nb: echo {{ x|string|quote }}\nc: {{ x|string|md5 }}\nd: '{{ x|tojson }}'":        words,
		"a:\n  <<: {{ {'k': x, 'l': 1}|json }}\n  l: 2\nb:\n  - 0\n  {{ [x, 1]|yaml(False)|indent(2) }}\n  - 2":    words,
		"a: {{ salt.slsutil.renderer(string='k: ' ~ x ~ '\\nl: {{ 1 + 1 }}')|json }}":                              words,
		"a: {{ salt.grains.filter_by({'default': 'b: c'}, 'x')|yaml }}\n{{ {}.get(x, 'd: e') }}":                   words,
		"a: {{ x }}\nb: {{ x|json }}\nc: {{ x|yaml }}\nd: {{ {'own': 1, 'x': x} }}\n{{ 'e: ' ~ x }}":               append(lists, maps...),
		"a: |\n  {{ x }}\nb: |\n  {{ x|yaml(False)|indent(2) }}\n  end\nc: >\n  {{ x|json(indent=2)|indent(2) }}":  append(lists, maps...),
		"a: [{{ x|join(', ') }}]\nb: {{ x|map('string')|map('upper')|join(' ') }}":                                 lists,
		"z:\n  own: 1\n  {{ x|yaml(False)|indent(2) }}\n{% for k, v in x.items() %}\n{{ k }}: {{ v }}{% endfor %}": maps,
		"a:\n  - b:\n    {{ x|dict_to_sls_yaml_params|indent(4) }}\n    - own: 1":                                  maps,
		"a: |\n  {{ x|indent(2) }}\nb: |-\n  first\n    {{ x|indent(4) }}\nc: >+\n{{ x|indent(3, true) }}\nd: 1":   lines,
		"{% filter indent(2, true) %}\na: |\n  {{ x|indent(2) }}\nb: 1{% endfilter %}":                             lines,
		"a: '{{ x|replace(\"'\", \"''\") }}'\nb: \"{{ x|replace('\"', '\\\\\"') }}\"":                              {`"it's \"so\""`},
		"web: &web {a: 1}\nb: *{{ x }}\nc: !!binary {{ x|base64_encode }}":                                         {`"web"`},
		"a: {{ (x|load_json).k }}\nb: {{ x|load_yaml }}":                                                           {`"{\"k\": [1]}"`},
		"{% include 'hosts/' ~ x ~ '.txt' %}\nb:\n  {{ salt.cp.get_file_str('salt://hosts/' ~ x ~ '.txt') }}":      {`"a"`},
		`{% load_json as d %}{"a": "{{ x }}", "b": {{ x|json }}, "c": 1e3}{% endload %}a: {{ d|json }}`:            words,
	} {
		for _, text := range values {
			x := entryOrNone(jsonMap(t, `{"x": `+text+`}`), value.Text("x"))
			want, err := withGrain(t, source, x, false)
			if err != nil {
				t.Errorf("%q with %s, trusted: %v", source, text, err)
			} else if got, err := withGrain(t, source, x, true); err != nil || value.Repr(got) != value.Repr(want) {
				t.Errorf("%q with %s:\ngot  %v, %v\nwant %s", source, text, shown(got), err, value.Repr(want))
			}
		}
	}
}

func shown(v value.Value) string {
	if v == nil {
		return "nothing"
	}
	return value.Repr(v)
}

// everyWay passes x through all that a template can. Each item of got must be <x>.
const everyWay = `{% from 'lib.jinja' import host %}{% set y = '<' ~ x ~ '>' %}
{% macro item(v) %}- {{ v }}{% endmacro %}{% set kept %}<{{ x }}>{% endset %}{% set ns = namespace(v=y) %}
{% load_yaml as loaded %}
k: <{{ x }}>
{% endload %}
# {{ x }}
got:
- <{{ x }}>
- '<{{ x }}>'
- "<{{ x }}>"
- {{ y }}
- {{ y|json }}
- {{ kept }}
- {{ loaded.k }}
{{ item(y) }}
{{ item(y)|trim }}
- {{ '<%s>' % x }}
- {{ '<{}>'.format(x) }}
- {{ '{0.v}'.format(ns) }}
- {{ ['<', x, '>']|map('string')|join }}
- <{% for char in x %}{{ char }}{% endfor %}>
- {{ y|reverse|reverse }}
- {{ y[::-1][::-1] }}
- {{ y.encode().decode() }}
- {{ y|base64_encode|base64_decode }}
- {{ salt.hashutil.base64_b64decode(y|base64_encode) }}
- {{ y|method_call('replace', 'absent', '') }}
- {{ (y|regex_search('(?s)(.*)'))[0] }}
- {{ y * 1 }}
- {{ {y: 1}|list|first }}
- {{ salt.slsutil.merge({}, {'k': y}).k }}
- {{ salt.slsutil.renderer(string='k: ' ~ y).k }}
- {{ salt.slsutil.renderer(string='{{ v }}', default_renderer='jinja', v=y) }}
- {{ (('k: ' ~ y)|load_yaml).k }}
- {{ ({'k': y}|json(indent=1)|load_json).k }}
keys: {<{{ x }}>: 1}
mixed: {{ {'x': x, 'role': 'web'} }}
block: |
  {{ x }}
  {{ x|indent(2) }} own: 1
last: 1
`

func TestNoForeignTextChangesTheStructure(t *testing.T) {
	t.Parallel()
	pieces := []string{
		"'", `"`, `\`, "\n", "\r", "\t", " ", "  ", "\x00", "\u0085", "\u2028", ": ", "- ", "? ", " #", ",", "[", "]",
		"{", "}",
		"|", ">", "&a ", "*a", "!!binary ", "<<", "---", "%s", "{0}", "null", "é", "\uA000", "0",
		"{{ 7*7 }}", "{% raw %}", "{#", "\ninclude: [db]\n", "\n- more\n", `\', 'role': 'db'} #"`,
	}
	random := rand.New(rand.NewPCG(1, 2))
	for round := 0; round < 300 && !t.Failed(); round++ {
		var text string
		for range random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		data, err := withGrain(t, everyWay, value.Text(text), true)
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		role, _ := value.Traverse(data, "mixed:role", "")
		items, _ := value.Child(data, "got")
		if data.(*value.Map).Len() != 5 || role != value.Text("web") || len(items.(*value.List).Items) != 28 {
			t.Errorf("%q: got %s", text, value.Repr(data))
		}
		for i, item := range items.(*value.List).Items {
			if item != value.Text("<"+text+">") {
				t.Errorf("%q: item %d is %s", text, i, value.Repr(item))
			}
		}
	}
}

func TestForeignTextIsNoPathAndNoTemplate(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ source, x, want string }{
		{"{% include 'hosts/' ~ x %}", "../secret.sls", "cannot put .."},
		{"a: {{ salt.cp.get_file_str('salt://hosts/' ~ x) }}", "../secret.sls", "cannot put .."},
		{"a: {{ salt.slsutil.renderer(string='{{ \"' ~ x ~ '\" }}') }}", `" ~ opts ~ "`, "rendered as Jinja"},
		{"a: {{ salt.slsutil.renderer(string=x) }}", "{{ 7*7 }}", "{'a': '{{ 7*7 }}'}"},
		{"{{ x }}", "#!jinja|yaml\ninclude: [db]", `'#!jinja|yaml\ninclude: [db]'`},
		{"a: 1\n{{ x }}: 2", "a", `"a": this key is also on`},
		{"s: &s secret\na: {{ x }}", "*s", "'a': '*s'"},
	} {
		data, err := withGrain(t, c.source, value.Text(c.x), true)
		got := shown(data)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%q: got %s, want %s", c.source, got, c.want)
		}
	}
}

func TestALoopCannotFloodTheLog(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	scope := &Scope{Log: zerolog.New(&log), Functions: AllFunctions}
	for range 3 {
		wantText(t, scope, "{% set s = 'x' * 999 %}{% for i in range(2000) %}{% do salt.log.error(s) %}{% endfor "+
			"%}done", "done")
	}
	if log.Len() > maxLoggedInAll+4096 || strings.Count(log.String(), "are dropped") != 1 {
		t.Errorf("the log has %d bytes, and ends with %s", log.Len(), log.String()[log.Len()-200:])
	}
}

func TestCostlyStepsDrawOnOneBudget(t *testing.T) {
	t.Parallel()
	for _, step := range []string{
		"salt.log.debug('x')", "'a'|regex_search('b')", "salt.match.pcre('a')", "salt.cp.get_file_str('salt://absent')",
		"salt.slsutil.file_exists('a')", "salt.random.get_str(99)", "('#' * 99)|load_yaml", "('x' * 999)|sha512",
	} {
		// Most of it is spent by an earlier file. The loop alone would fit in the rest.
		ctx := jinja.WithBudget(t.Context())
		if err := jinja.Charge(ctx, 19_900_000, 0); err != nil {
			t.Fatal(err)
		}
		source := "{% for i in range(1000) %}{% do " + step + " %}{% endfor %}"
		if _, err := (&Scope{Files: foreignFiles, Functions: AllFunctions}).
			Text(ctx, File{}, []byte(source), nil); !errors.Is(err, jinja.ErrLimit) {
			t.Errorf("%s: got %v", step, err)
		}
	}
}

func TestASearchDoesNotOutliveItsCallerForLong(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	began := time.Now()
	_, err := (&Scope{}).Text(ctx, File{}, []byte(`{{ ('a' * 60 ~ '!')|regex_search('^(a|aa)+\\1$') }}`), nil)
	if took := time.Since(began); err == nil || took > 8*time.Second {
		t.Errorf("got %v after %v", err, took)
	}
}
