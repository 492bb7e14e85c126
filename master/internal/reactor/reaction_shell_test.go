package reactor

import (
	"strings"
	"testing"
	"testing/synctest"

	"brine/internal/value"
)

func TestEventTextIsNeverRun(t *testing.T) {
	const hostile = "a; $(id) `id` '\"\n{{ 1 }}"
	job := func(function, arguments string) string {
		return "{% set x = data.data.x %}a:\n  local." + function + ":\n    - tgt: db\n    - " + arguments + "\n"
	}
	run := func(command string) string {
		return job("cmd.run", "arg:\n      - |-\n        "+strings.ReplaceAll(command, "\n", "\n        "))
	}
	// want is a part of the fault after a !, and otherwise of the call.
	for _, c := range []struct{ file, x, want string }{
		{run("echo {{ x }}"), "web-1.example:80", `"echo web-1.example:80"`},
		{run(`echo "got {{ x }}" '{{ x }}'`), "95% full", `got 95% full`},
		{run("echo {{ x|quote }} 2>&1 | logger"), "a;b", `"echo 'a;b' 2>&1 | logger"`},
		{run(`echo "$(date)" ${HOME} $(cat {{ x|quote }})`), hostile, "cmd.run"},
		{run(`sh -c 'echo "$1"' _ {{ x|quote }}`), hostile, "cmd.run"},
		{run("{{ 'echo a; echo ' ~ x|quote }} {{ [x, x]|map('quote')|join(' ') }}"), hostile, "cmd.run"},
		{run("{% macro m() %}echo {{ x|quote }}{% endmacro %}{{ m()|trim }} {{ data|json|quote }}"), hostile, "cmd.run"},
		{run("A={{ x|quote }} sudo -u {{ data.id }} true"), hostile, "cmd.run"},
		{job("cmd.run", "kwarg: {cmd: cat, stdin: {{ x }}, env: {A: {{ x }}}}"), hostile, "cmd.run"},
		{job("state.apply", "kwarg: {pillar: {own: 'a;b', x: n-{{ x }}}}"), "c", `"__foreign_text__": [[3, 2, 3, 0]]`},
		{job("state.apply", "kwarg: {pillar: '{{ data.data|json }}'}"), "c", `k:pillar={"x": "c", "__foreign_text__"`},

		{run("echo {{ x }}"), "two words", "!filter quote"},
		{run("echo {{ x }}"), "'a;b'", "!filter quote"},
		{run("echo {{ x }}"), "%PATH%", "!filter quote"},
		{run("echo '{{ x }}'"), hostile, "!filter quote"},
		{run("echo {{ x|json }}"), hostile, "!filter quote"},
		{run("echo {{ data.data }}"), hostile, "!filter quote"},
		{run("echo {{ x|base64_decode }}"), "O2lk", "!filter quote"},
		{run("echo {{ (x|quote)[1:] }}"), hostile, "!filter quote"},
		{run("{{ 'echo %s' % x }}"), hostile, "!filter quote"},
		{run("{% set s %}echo {{ x }}{% endset %}{{ s|indent(2)|upper }}"), hostile, "!filter quote"},
		{run(`echo "{{ x|quote }}"`), hostile, "!outside the command's own quotes"},
		{run(`echo '{{ x|quote }}'`), "a b", "!outside the command's own quotes"},
		{run("echo `echo {{ x|quote }}`"), hostile, "!does not protect"},
		{run(`echo \{{ x|quote }}`), hostile, "!does not protect"},
		{run("true # {{ x|quote }}"), hostile, "!does not protect"},
		{run("cat <<E\n{{ x|quote }}\nE"), hostile, "!does not protect"},
		{run("echo $(( {{ x|quote }} ))"), hostile, "!does not protect"},
		{run("echo ${{ x }}"), "HOME", "!cannot follow $"},
		{run("ssh host echo {{ x|quote }}"), hostile, "!second shell"},
		{run("bash -lc 'echo {{ x }}'"), "a b", "!second shell"},
		{run("{{ x }}"), "reboot", "!the program"},
		{run("cd / && sudo {{ x|quote }}"), "reboot", "!the program"},
		{run("sh -c {{ x|quote }}"), "reboot", "!the program"},
		{job("cmd.shell", "arg: ['cmd=echo {{ x }}']"), hostile, "!filter quote"},
		{job("cmd.run_all", "args: [cmd: echo {{ x }}]"), hostile, "!filter quote"},
		{job("cmd.run", "kwarg: {cmd: 'echo {{ x|quote }}', shell: powershell}"), hostile, "!does not protect"},
		{job("cmd.run", "arg: ['echo {{ x|quote }}', template=jinja]"), hostile, "!rendered as Jinja"},
		{job("cmd.run", "kwarg: {cmd: id, shell: {{ x }}}"), "/tmp/sh", "!the shell"},
		{job("cmd.run", "kwarg: {cmd: id, env: {{ data.data }}}"), "a", "!a variable in env"},
		{job("cmd.run", "kwarg: {cmd: sh, stdin: 'echo {{ x }}'}"), hostile, "!filter quote"},
		{job("cmd.script", "arg: ['salt://s', '-n {{ x }}']"), hostile, "!filter quote"},
		{job("cmd.script", "kwarg: {source: /s, template: jinja, context: {a: {{ x }}}}"), hostile, "!into a script"},
		{job("cmd.script", "arg: [{{ x }}]"), "/tmp/s", "!the script"},
		{job("state.single", "arg: [cmd.run, 'echo {{ x }}']"), hostile, "!filter quote"},
		{job("state.single", "arg: [{{ x }}, a]"), "cmd.run", "!module of a state"},
		{job("state.single", "kwarg: {fun: test.nop, name: a, unless: ['test {{ x }}']}"), hostile, "!filter quote"},
		{job("state.single", "kwarg: {fun: test.nop, name: {{ x }}}"), "__slot__:salt:cmd.run(id)", "!a slot"},
		{job("state.single", "kwarg: {fun: module.run, name: cmd.run, cmd: 'echo {{ x }}'}"), hostile, "!filter quote"},
		{job("state.low", "arg: [{state: cron, fun: present, name: 'echo {{ x }}'}]"), hostile, "!filter quote"},
		{job("state.high", "arg: [{'echo {{ x }}': {cmd: [run]}}]"), hostile, "!filter quote"},
		{job("state.high", "arg: [{a: {module.run: [cmd.run: ['echo {{ x }}']]}}]"), hostile, "!filter quote"},
		{job("state.high", "arg: [{a: {cmd.run: [names: ['echo {{ x }}']]}}]"), hostile, "!filter quote"},
		{job("state.template_str", "arg: ['a: {{ x }}']"), "cmd.run", "!as a template"},
		{job("state.apply", `kwarg: {pillar: '{"a": "{{ x }}"}'}`), `", "b": "`, "!as a map"},
		{job("schedule.add", "kwarg: {name: a, function: cmd.run, job_args: ['echo {{ x }}']}"), hostile, "!filter quote"},
		{job("schedule.add", "kwarg: {name: a, function: {{ x }}}"), "system.reboot", "!name of a function"},
		{job("mine.send", "arg: [a, 'echo {{ x }}', mine_function=cmd.run]"), hostile, "!filter quote"},
	} {
		synctest.Test(t, func(t *testing.T) {
			b := newBed(t, oneRule, "r/main.sls", c.file)
			b.publish("t", value.Text(c.x))
			got, other := b.take()
			want, refused := strings.CutPrefix(c.want, "!")
			if refused {
				got, other = other, got
			}
			if len(got) != 1 || other != nil || !strings.Contains(got[0], want) {
				t.Errorf("%s\ngot %q and %q, want %s", c.file, got, other, c.want)
			}
		})
	}
}
