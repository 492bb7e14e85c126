package outline

import (
	"fmt"
	"strings"
	"testing"

	"brine/internal/value"
)

// describe gives each state as LINE ID MODULE.FUNCTION, with its arguments as LINE:NAME=VALUE.
func describe(template string) string {
	var parts []string
	for _, declaration := range Read(template).Declarations() {
		for _, state := range declaration.States {
			parts = append(parts,
				fmt.Sprintf("%d %s %s.%s", state.Number, declaration.ID, state.Module, state.Function))
			for _, argument := range state.Arguments {
				shown := "?"
				if item := argument.Value(); item != nil {
					shown = value.Str(item)
				}
				parts = append(parts, fmt.Sprintf("%d:%s=%s", argument.Number, argument.Name, shown))
			}
		}
	}
	return strings.ReplaceAll(strings.Join(parts, " "), Hole, "?")
}

func TestDeclarations(t *testing.T) {
	for template, want := range map[string]string{
		"a: test.nop\nb:\n  test.nop\n'c':\n  pkg:\n  - installed\n  - hold: yes # why": "1 a test.nop 3 b " +
			"test.nop 5 c pkg.installed 7:hold=True",
		"{% if a %}\nx-{{ y }}:\n  a.b:\n{%- else %}\nz:\n  c.d:\n    - e: {{ f }}\n{% endif %}": "3 x-? a.b 6 z " +
			"c.d 7:e=?",
		"a:\n  service.{% if b %}running{% else %}dead{% endif %}: []":                   "2 a service.?running?dead?",
		"a:\n  b.c:\n    {% if d -%}\n\n - e: 1\n    {% endif -%}\n    - f: 2":           "2 a b.c 5:e=1 7:f=2",
		"{#\na:\n  b.c\n#}{% set x %}\nd:\n  e.f\n{% endset %}\n# g:\n#  h.i\nj:\n  k.l": "11 j k.l",
		"{% load_yaml as x %}\na:\n  example.com: []\n{% endload %}":                     "",
		"a:\n  b.c:\n    - d: {{ {'e': {'f': '}}'}}\n | g }}\n    - h: |\n        i.j:\n": "2 a b.c 3:d=? " +
			"5:h=i.j:\n",
		"a:\n  b.c:\n    - d:\n{{ e | indent(8) }}\n    - f:\n      - {{ g }}\n      - h": "2 a b.c 3:d=? " +
			"5:f=['?', 'h']",
		"a:\n  b.c:\n    - d: '{% raw %}{{ e }}{% endraw %}'\n    - f: 1": "2 a b.c 3:d=? 4:f=1",
		"a:\n  b.c:\n    - d: 1\n{{ state(e) }}\n    - require: [a]":      "2 a b.c 3:d=?",
		"include:\n  - a.b\nextend:\n  c:\n    d:\n      - e: 1":          "5 c d. 6:e=1",
		"a:\n  b.c\n{{ unfinished\nd:\n  e.f":                             "2 a b.c",
	} {
		if got := describe(template); got != want {
			t.Errorf("%q:\ngot  %q\nwant %q", template, got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("{%- if a -%}\nb:\n  c.d:\n    - e: {{ 'f' }}{# g #}\n{% raw %}{{{% endraw %}{% set h %}{% endset %}")
	f.Fuzz(func(t *testing.T, template string) {
		describe(template)
		lines, _ := flatten(template)
		for _, line := range lines {
			if line.Number < 1 || line.Number > strings.Count(template, "\n")+1 {
				t.Errorf("%q is at line %d", line.Text, line.Number)
			}
		}
	})
}
