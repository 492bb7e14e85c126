//go:build unix

package states_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"brine/test/rig"
)

func TestEveryFaultIsFoundBeforeAnythingChanges(t *testing.T) {
	h := newHost(t)
	h.serve("main.sls", `
first: {cmd.run: [name: echo ran >> log, cwd: ROOT]}
{% for n in range(3) %}
loop{{ n }}: test.nop
{% endfor %}
a: {test.nop: [require: [frist]]}
b: {test.nop: [watch: [file: first]]}
c: file.manged
d:
  cmd.run:
    - use_vt: true
    - timeout: hunter2
    - provider: other
e: {test.nop: [unless: [fun: no.such]]}
f: {test.nop: [comment: "__slot__:salt:broken("]}
g: {test.nop: [retry: {attempts: many}]}
h: {test.nop: [require: [h]]}
i: {test.nop: [require: [sls: absent]]}
j: {test.nop: [require: [gone]]}
k: {file.directory: [name: ROOT, umask: "077"]}
gone: test.nop
exclude: [id: gone]
extend: {ghost: {test: [comment: x]}}`)
	got := h.call("state.apply", "main")
	equal(t, got.status, 1)
	equal(t, h.log(), "")
	want := []string{
		`main.sls:22: cannot extend "ghost"`,
		`main.sls:5: require names "frist", which is not in this run; did you mean cmd: first?`,
		`main.sls:6: watch names "file: first", which is not in this run; did you mean cmd: first?`,
		"main.sls:7: there is no state function file.manged; did you mean file.managed?",
		"main.sls:10: Brine's cmd.run does not support the argument use_vt",
		"main.sls:11: cmd.run: timeout must be a number",
		"main.sls:12: Brine's cmd.run does not support the argument provider",
		`main.sls:13: there is no function "no.such"`,
		"main.sls:14: a slot must have the form",
		"main.sls:15: retry's attempts must be a number",
		"main.sls:16: requisites form a cycle",
		`main.sls:17: require names "sls: absent"`,
		`main.sls:18: require names "gone", which is excluded`,
		"main.sls:19: Brine's file.directory does not support the argument umask",
	}
	all := strings.Join(got.faults, "\n")
	contains(t, all, want...)
	equal(t, len(got.faults), len(want))
	equal(t, strings.Contains(all, "hunter2"), false)
	equal(t, h.call("state.show_low_sls", "main").status, 0)
}

func TestAFileThatDoesNotRenderHidesNoOtherAndBlamesNone(t *testing.T) {
	h := newHost(t)
	h.serve("main.sls", "include: [one, two]\na: {test.nop: [require: [in-one]]}")
	h.serve("one.sls", "in-one: test.nop\n{{ nothing }}")
	h.serve("two.sls", "b:\n  test.nop:\n    - password:hunter2")
	got := h.call("state.apply", "main")
	equal(t, len(got.faults), 2)
	contains(t, got.summary(), "one.sls:2: ", "two.sls:3: ")
	equal(t, strings.Contains(got.summary(), "hunter2"), false)
}

func TestAPillarErrorHasItsOwnCode(t *testing.T) {
	h := newHost(t)
	h.serve("main.sls", "a: {cmd.run: [name: echo ran >> log, cwd: ROOT]}")
	rig.WriteFile(t, filepath.Join(h.pillars, "data.sls"), "{{ nothing }}")
	got := h.call("state.apply", "main")
	equal(t, got.status, 5)
	contains(t, strings.Join(got.faults, ""), "data.sls")
	equal(t, h.log(), "")
}

func TestRunawayFilesAreRefusedQuickly(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for n := 1; n < 30; n++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", n, strings.Repeat(fmt.Sprintf("*a%d, ", n-1), 9))
	}
	for name, text := range map[string]string{
		"aliases":   bomb,
		"loops":     "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
		"output":    "{% for a in range(99999) %}{{ 'x' * 99999 }}{% endfor %}",
		"doubling":  "{% set s = namespace(v='x') %}{% for a in range(99) %}{% set s.v = s.v ~ s.v %}{% endfor %}",
		"recursion": "{% macro again() %}{{ again() }}{% endmacro %}{{ again() }}",
		"includes":  "{% include 'main.sls' %}",
		"states":    "a: {test.nop: [names: {{ range(60000) | list }}]}\nb: {test.nop: [names: {{ range(60000) | list }}]}",
		"links":     "a: {test.nop: [names: {{ range(9000) | list }}, require: [b]]}\nb: {cmd.wait: [names: {{ range(9000) | list }}]}",
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t)
			h.serve("main.sls", text)
			got := h.call("state.apply", "main")
			if got.status != 1 || len(got.faults) != 1 || !strings.HasPrefix(got.faults[0], "main.sls") {
				t.Errorf("got status %d and %.500s", got.status, got.raw)
			}
		})
	}
}

func TestARunThatAppliesItselfEnds(t *testing.T) {
	h := newHost(t)
	h.serve("main.sls", "a: {module.run: [state.apply: [main]]}")
	contains(t, string(h.call("state.apply", "main").raw), "may be nested 8 deep")
}

func TestCallsThatCannotBeMeantAreRefused(t *testing.T) {
	h := newHost(t, "grains: {state_runs_disabled: [frozen, 'file.abs*']}")
	h.serve("top.sls", "base: {'*': [main]}")
	h.serve("main.sls", "a: {cmd.run: [name: echo ran >> log, cwd: ROOT]}")
	h.serve("frozen.sls", "include: [main]")
	for want, args := range map[string][]string{
		"mods is empty":            {"state.apply", ""},
		"use queue=True":           {"state.apply", "main", "concurrent=True"},
		`there is no SLS "absent"`: {"state.apply", "main,absent"},
		`there is no id "b"`:       {"state.sls_id", "b", "main"},
		"is not a state function":  {"state.single", "nop", "x"},
		"did you mean test?":       {"state.single", "cmd.run", "echo ran >> log", "cwd=" + h.root, "Test=True"},
		"frozen is disabled":       {"state.apply", "frozen"},
		"file.absent is disabled":  {"state.single", "file.absent", h.root},
	} {
		got := h.call(args...)
		equal(t, got.status, 1)
		contains(t, strings.Join(got.faults, ""), want)
	}
	_, err := os.Stat(h.root)
	must(t, err)
	equal(t, h.log(), "")
}

// Formulas render such states from an empty pillar value, and count on their not running.
func TestABadValueInAStateThatMayBeSkippedFailsOnlyIfItRuns(t *testing.T) {
	h := newHost(t)
	h.serve("motd", "hello")
	h.serve("main.sls", `
first: {file.managed: [name: ROOT/motd, source: ['salt://motd', '', 's3://bucket/motd']]}
guarded: {file.symlink: [name: ROOT/link, target: '', onlyif: 'false']}
idle: {cmd.wait: [name: 'true', cwd: relative]}
untriggered: {cmd.run: [name: 'true', cwd: relative, onchanges: [guarded]]}
watching: {cmd.wait: [name: 'true', cwd: relative, watch: [first]]}
reached: {file.directory: [name: ROOT/folder, mode: 99x, onlyif: 'true']}`)
	got := h.call("state.apply", "main")
	equal(t, got.summary(), "first+ guarded= idle= untriggered= watching! reached! 2")
	contains(t, strings.Join(got.state("guarded").Warnings, ""), "main.sls:2:", "target is empty")
	contains(t, got.state("reached").Comment, "mode must be a mode")

	h.serve("main.sls", "a: {file.directory: [name: ROOT/folder, makedirs: perhaps, onlyif: 'false']}")
	contains(t, strings.Join(h.call("state.apply", "main").faults, ""), "makedirs must be true or false")
}
