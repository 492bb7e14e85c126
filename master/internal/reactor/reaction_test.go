package reactor

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"brine/internal/value"
)

const oneRule = "reactor: [{'*': [r/main.sls]}]"

func parse(t *testing.T, text string) value.Value {
	parsed, err := value.ParseJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestReactions(t *testing.T) {
	const head = "{% set x = data.data.x %}"
	job := func(lines string) string { return "a:\n  local.m.f:\n    - tgt: lb\n" + lines }
	for name, c := range map[string]struct{ file, x, want string }{
		"args":         {job("    - args:\n      - mods: web\n      - pillar: {a: {{ x }}, b: '{{ x }}', c: \"n-{{ x }}\"}"), `7`, `lb m.f k:mods="web" k:pillar={"a": 7, "b": "7", "c": "n-7"}`},
		"arg, kwarg":   {job("    - arg: [one, k=1, 2, {{ x }}]\n    - kwarg: {n: 1}"), `"runas=root"`, `lb m.f t:one t:k=1 j:2 j:"runas=root" k:n=1`},
		"literal name": {job("    - arg:\n      - k={{ x }}\n      - 'pillar={\"a\": \"{{ x }}\"}'"), `"\", b: \""`, `lb m.f k:k="\", b: \"" k:pillar={"a": "\", b: \""}`},
		"spread":       {job("    - arg: {{ x|json }}"), `["a=b", 2]`, `lb m.f j:"a=b" j:2`},
		"no spread":    {job("    - arg: {{ x }}"), `["a", 2]`, `lb m.f j:["a", 2]`},
		"serialised":   {job("    - kwarg:\n        a: {{ x|json }}\n        b: {{ x | yaml }}\n        c: '{{ x|tojson }}'\n        d:\n          {{ x|yaml(False)|indent(10) }}"), `{"k": [1]}`, `lb m.f k:a={"k": [1]} k:b={"k": [1]} k:c="{\"k\": [1]}" k:d={"k": [1]}`},
		"yaml quotes":  {job("    - arg: [{{ x|yaml_dquote }}, {{ x|yaml_squote }}, {{ x|yaml_encode }}]"), `1`, `lb m.f j:"1" j:"1" j:1`},
		"block":        {job("    - arg:\n      - |\n        echo {{ x|quote }}\n        {{ x|indent(8) }}\n"), `"a\nb"`, `lb m.f j:"echo 'a\nb'\na\nb\n"`},
		"old kind":     {"a: {cmd.m.f: [tgt: {{ data['id'] }}, expr_form: list]}", `0`, `list:web1 m.f`},
		"list":         {"a: {local.m.f: [tgt: {{ x|json }}, tgt_type: list]}", `["a", "b"]`, `list:a,b m.f`},
		"joined list":  {"a: {local.m.f: [tgt: '{{ x|join(',') }}', tgt_type: list]}", `["a", "b"]`, `list:a,b m.f`},
		"compound":     {"a: {local.m.f: [tgt: 'G@role:{{ x }} and web*', tgt_type: compound]}", `"db"`, `compound:G@role:db and web* m.f`},
		"patterns":     {"a: {local.m.f: [tgt: {{ x }}, allow_patterns: true]}", `"*"`, `* m.f`},
		"literals":     {"{% set t, f = 'lb*', 'm.f' %}a: {local.{{ f }}: [tgt: {{ t }}, arg: [{{ 'True' if x else 'False' }}]]}", `1`, `lb* m.f j:true`},
		"condition":    {"{% if data['id'].startswith('db') %}a: runner.m.f{% elif tag == 't' %}a: runner.m.g{% endif %}", `0`, `runner m.g`},
		"nothing":      {"{% if x %}a: runner.m.f{% endif %}", `0`, ``},
		"loop":         {"{% for h in x %}\nup_{{ h }}: {local.m.f: [tgt: {{ h|lower }}]}\n{% endfor %}", `["A", "B"]`, "a m.f\nb m.f"},
		"runner":       {"a: {runner.m.f: [mods: a, arg: [1], kwarg: {b: {{ x }}}]}", `null`, `runner m.f j:1 k:b=null k:mods="a"`},
		"wheel":        {"a: {wheel.key.accept: [args: [match: {{ data.id }}]]}", `0`, `wheel key.accept k:match="web1"`},
		"macro": {
			"{% macro run(t) %}\nlocal.m.f:\n  - tgt: {{ t }}\n{% endmacro %}{% macro idle() %}{% endmacro %}\n{{ idle() }}\na:\n  {{ run(x)|trim|indent(2) }}",
			`"db"`, `db m.f`,
		},
		"call block": {"{% macro run() %}a:\n  runner.m.f: {{ caller() }}{% endmacro %}{% call run() %}[k: {{ x }}]{% endcall %}", `"]"`, `runner m.f k:k="]"`},
		"set block": {
			"{% set s %} {{ x }} {% endset %}{% if s == '  db  ' %}a: {runner.m.f: [a: '{{ s|trim }}', b: {{ s|upper }}]}{% endif %}",
			`" db "`, `runner m.f k:a="db" k:b="  DB  "`,
		},
		"includes": {
			"{% import_yaml 'map.yaml' as m %}{% from 'lib.sls' import run %}{{ run(m.lb) }}\n{% include 'beside.sls' %}",
			`"db"`, "lb* m.f\ndb m.g",
		},
		"inheritance": {"{% extends 'frame.sls' %}{% block k %}{{ super()|safe }}, b: {{ data.data.x }}{% endblock %}", `"]"`, `runner m.f k:a=1 k:b="]"`},
		"own render":  {"a: {runner.m.f: [a: {{ salt.slsutil.renderer(string='k: {{ 1 + 1 }}') }}]}", `0`, `runner m.f k:a={"k": 2}`},
		"load block":  {"{% load_yaml as m %}\nk: {{ x }}\n{% endload %}a: {runner.m.f: [m: {{ m }}]}", `"1\nn: 2"`, `runner m.f k:m={"k": "1\nn: 2"}`},

		"widened":        {"a: {local.m.f: [tgt: {{ x }}]}", `"*"`, "!allow_patterns"},
		"emptied":        {"a: {local.m.f: [tgt: '{{ x }}*']}", `""`, "!allow_patterns"},
		"made a list":    {"a: {local.m.f: [tgt: {{ x }}]}", `["a", "b"]`, "!tgt_type: list"},
		"longer list":    {"a: {local.m.f: [tgt: [{{ x }}], tgt_type: list]}", `"a,b"`, "!allow_patterns"},
		"another term":   {"a: {local.m.f: [tgt: 'web* and {{ x }}', tgt_type: compound]}", `"E@."`, "!allow_patterns"},
		"any grain":      {"a: {local.m.f: [tgt: {{ x }}, tgt_type: grain]}", `"kernel:Linux"`, "!allow_patterns"},
		"equal literal":  {"{% set all = '*' %}a: {local.m.f: [tgt: {{ x }}]}", `"*"`, "!allow_patterns"},
		"equal macro":    {"{% macro m() %}a: runner.m.f{% endmacro %}{% do m() %}{{ x }}", `"a: runner.m.f"`, "!must be a map"},
		"all keys":       {"a: {wheel.key.delete: [match: {{ x }}]}", `"*"`, "!allow_patterns"},
		"all keys, dict": {"a: {wheel.key.delete_dict: [match: {{ x }}]}", `{"minions": ["*"]}`, "!allow_patterns"},
		"function":       {"\na: {local.{{ x }}: [tgt: a]}", `"cmd.run"`, "!main.sls:2: a reaction's kind or function cannot come from a value"},
		"keyword":        {job("    - args: [{{ x }}: root]"), `"runas"`, "!an argument's name cannot"},
		"keywords":       {job("    - kwarg: {{ x|json }}"), `{"runas": "root"}`, "!must spell each name"},
		"target type":    {job("    - tgt_type: {{ x }}"), `"pcre"`, "!tgt_type cannot"},
		"own patterns":   {job("    - allow_patterns: {{ x }}"), `true`, "!in the file itself"},
		"replaced key":   {job("    - kwarg: {pillar: {role: web, {{ x }}: db}}"), `"role"`, "!twice"},
		"multiplied":     {"{% for n in range(x) %}\na{{ n }}: runner.m.f\n{% endfor %}", `101`, "!the limit is 100"},
		"caller":         {"a: caller.cmd.run", `0`, "!use local.cmd.run"},
		"unknown kind":   {"a: locale.cmd.run", `0`, "!no kind of reaction"},
		"unknown option": {job("    - queue: true"), `0`, `!no option "queue"`},
		"returner":       {job("    - ret: smtp"), `0`, "!no returners: remove ret"},
		"no target":      {"a: local.m.f", `0`, "!needs a tgt"},
		"program":        {"{{ salt['cmd.run']('id') }}", `0`, "!cannot run programs"},
		"outside":        {"{% include x %}", `"../master"`, "!leads out of the tree"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := newBed(t, oneRule, "r/main.sls", head+c.file, "r/beside.sls", "b: {local.m.g: [tgt: {{ x }}]}",
					"r/frame.sls", "a: {runner.m.f: [{% block k %}a: 1{% endblock %}]}",
					"base/map.yaml", "lb: lb*", "base/lib.sls", "{% macro run(t) %}a: {local.m.f: [tgt: {{ t }}]}{% endmacro %}")
				b.publish("t", parse(t, c.x))
				calls, faults := b.take()
				if fault, fails := strings.CutPrefix(c.want, "!"); fails {
					if calls != nil || len(faults) != 1 || !strings.Contains(faults[0], fault) {
						t.Errorf("got %q and the faults %q, want only a fault with %q", calls, faults, fault)
					}
				} else if got := strings.Join(calls, "\n"); got != c.want || faults != nil {
					t.Errorf("got  %s\nwant %s\nfaults: %q", got, c.want, faults)
				}
			})
		})
	}
}

func TestAJobsOptions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBed(t, oneRule, "r/main.sls",
			"#!jinja|json\n"+`{"a": {"local.m.f": [{"tgt": "*"}, {"batch": "25%"}, {"batch_wait": 2}, {"timeout": {{ data.data.x }}}]}}`)
		b.publish("t", value.Int(30))
		b.expect("* m.f")
		if job := b.submitted[0]; job.Rollout.Size != "25%" || job.Rollout.Wait != 2 || *job.Timeout != 30 {
			t.Errorf("got %+v", job)
		}
	})
}

// everyPlace prints x wherever a template can.
const everyPlace = `{% set x = data.data.x %}
{% macro item(v) %}- {{ v }}{% endmacro %}
{% set kept %}<{{ x }}>{% endset %}
{% load_yaml as loaded %}
k: {{ x }}
{% endload %}
# {{ x }}
id {{ x }}:
  local.test.arg:
    - tgt: {{ data.id }}
    - arg:
      - {{ x }}
      - '{{ x }}'
      - "{{ x }}"
      - {{ x|json }}
      - {{ x|yaml }}
      - {{ loaded.k }}
      {{ item(x) }}
      {% for each in [x] %}- {{ each }}{% endfor %}
      {% filter indent(6) %}{% include 'item.sls' %}{% endfilter %}
      - |-
        <{{ x }}>
      - >-
        {{ ('<' ~ x ~ '>')|indent(8) }}
      - <{{ x }}>
      - {{ kept }}
      - {{ '<' ~ x ~ '>' }}
    - kwarg: {pillar: {a: {{ x }}, b: [{{ x }}], <{{ x }}>: 1}}
`

func TestNoTextChangesTheStructureOfAReaction(t *testing.T) {
	pieces := []string{
		"'", `"`, `\`, "\n", "\r", "\r\n", "\t", " ", "    ", "\x00", "\u0085", "\u2028", "\ufeff", ": ", ":", "- ", "? ", " #", ",", "[", "]", "{", "}",
		"|", ">", "&a ", "*a", "!!binary ", "<<", "---", "...", "%", "@", "`", "~", "=", "runas=root", "null", "true", "007", "é", "Z", "0z",
		"{{ 7*7 }}", "{% raw %}", "{#", "\nevil:\n  local.cmd.run:\n    - tgt: '*'\n    - arg: [id]\n", "\n    - kwarg: {runas: root}\n", "\n      - more\n",
	}
	synctest.Test(t, func(t *testing.T) {
		b := newBed(t, oneRule, "r/main.sls", everyPlace, "r/item.sls", "- {{ x }}")
		random := rand.New(rand.NewPCG(1, 2))
		for round := 0; round < 1000 && !t.Failed(); round++ {
			var text string
			for range random.IntN(8) {
				text += pieces[random.IntN(len(pieces))]
			}
			b.publish("t", value.Text(text))
			bare, framed := string(value.AppendJSON(nil, value.Text(text), -1)), string(value.AppendJSON(nil, value.Text("<"+text+">"), -1))
			b.expect(strings.Join(slices.Concat(
				[]string{"web1 test.arg"}, slices.Repeat([]string{"j:" + bare}, 9), slices.Repeat([]string{"j:" + framed}, 5),
				[]string{`k:pillar={"a": ` + bare + `, "b": [` + bare + `], ` + framed + `: 1}`},
			), " "))
			time.Sleep(time.Second)
		}
	})
}
