//go:build unix

package states_test

import (
	"strings"
	"testing"
)

// shorthand keeps a state to one line.
var shorthand = strings.NewReplacer(
	"CHANGES", "test.succeed_with_changes", "STEADY", "test.succeed_without_changes", "FAILS", "test.fail_without_changes")

func TestLanguage(t *testing.T) {
	for _, c := range []struct {
		name, main, other string
		args              []string
		// want is a summary, and log what the commands wrote.
		want, log string
		says      []string
	}{
		{name: "order", want: "first= one= auto= minus2= minus1= last= 0", main: `
last: {STEADY: [order: last]}
minus1: {STEADY: [order: -1]}
minus2: {STEADY: [order: -2]}
auto: STEADY
one: {STEADY: [order: 1]}
first: {STEADY: [order: first]}`},
		{name: "extend adds requisites, and replaces functions and arguments", want: "b= c= a+ 0", says: []string{"extended"}, other: `
a: {STEADY: [comment: plain, require: [b]]}
b: STEADY`, main: `
include: [other]
extend: {a: {CHANGES: [comment: extended, require: [c]]}}
c: STEADY`},
		{name: "extend by name, with a name in place of names", want: "a+ 0", log: "two", other: `
a: {cmd.run: [names: [echo one >> log], cwd: ROOT]}`, main: `
include: [other]
extend: {ROOT: {cmd: [name: echo two >> log]}}`},
		{name: "exclude by id and by file, with requisites that point at what is gone", want: "b= 0", other: `
c: {FAILS: [require_in: [test: b]]}`, main: `
include: [other]
exclude: [id: a, sls: oth*]
a: FAILS
b: {STEADY: [require_in: [test: a]]}`},
		{name: "exclude as an argument", args: []string{"exclude=[{id: a}, other]"}, want: "b= 0", other: "c: FAILS", main: `
include: [other]
a: FAILS
b: STEADY`},
		{name: "a file without states stands for what it includes", want: "b= a= 0", other: "include: [third]", main: `
include: [other]
a: {STEADY: [order: 1, require: [sls: other]]}`},
		{name: "a glob or a shared id leaves the state itself out", want: "web-b= web-a= both+ both= 0", main: `
web-a: {STEADY: [require: [test: web-*]]}
web-b: STEADY
both: {STEADY: [require: [both]], cmd.run: [name: exit 0]}`},
		{name: "a name with brackets is its own match", want: "a+ b= 0", main: `
b: {STEADY: [require: [cmd: "[ -d / ]"]]}
a: {cmd.run: [name: "[ -d / ]"]}`},
		{name: "use and use_in", want: "a+ b+ c+ 0", log: "a b c", main: `
a: {cmd.run: [name: echo a >> log, cwd: ROOT, use_in: [cmd: c]]}
b: {cmd.run: [name: echo b >> log, use: [cmd: a]]}
c: {cmd.run: [name: echo c >> log]}`},
		{name: "onchanges", want: "a+ b= yes-a+ no-b= after-no= f! blocked! any+ 2", main: `
a: {CHANGES: [onchanges_in: [test: yes-a]]}
b: STEADY
yes-a: {CHANGES: [onchanges: [b]]}
no-b: {CHANGES: [onchanges: [b]]}
after-no: {STEADY: [require: [no-b]]}
f: FAILS
blocked: {CHANGES: [onchanges: [a, f]]}
any: {CHANGES: [onchanges_any: [a, f]]}`},
		{name: "listeners react once, at the end", want: "l= a+ b+ quiet= last+ listener_l+ 0", log: "last l", main: `
l: {cmd.wait: [name: echo l >> log, cwd: ROOT, listen: [test: a]]}
a: CHANGES
b: {CHANGES: [listen_in: [cmd: l]]}
quiet: {cmd.wait: [name: echo quiet >> log, cwd: ROOT, listen: [cmd: l]]}
last: {cmd.run: [name: echo last >> log, cwd: ROOT]}`},
		{name: "a listener that cannot react fails", want: "a+ d= listener_d! 2", says: []string{"use onchanges"}, main: `
a: CHANGES
d: {file.directory: [name: ROOT, listen: [a]]}`},
		{name: "a guard stops the reaction too", want: "a+ w= 0", main: `
a: CHANGES
w: {cmd.wait: [name: echo w >> log, cwd: ROOT, watch: [a], unless: exit 0]}`},
		{name: "a reaction does not hide a failure", want: "a+ w! 2", main: `
a: CHANGES
w: {FAILS: [watch: [a]]}`},
		{name: "prereqs chain, and foresee a reaction", want: "conf+ a+ b+ c+ 0", log: "a b c", main: `
c: {cmd.wait: [name: echo c >> log, cwd: ROOT, watch: [conf]]}
b: {cmd.run: [name: echo b >> log, cwd: ROOT, prereq: [c]]}
a: {cmd.run: [name: echo a >> log, cwd: ROOT, prereq: [b]]}
conf: CHANGES`},
		{name: "a prereq may also be required", want: "a+ b+ 0", main: `
a: {CHANGES: [prereq: [b]]}
b: {CHANGES: [require: [a]]}`},
		{name: "a prereq that is guarded will not change", want: "a= b= 0", main: `
a: {CHANGES: [prereq: [b]]}
b: {CHANGES: [onlyif: exit 1]}`},
		{name: "failhard runs the handlers that can run, and listeners", want: "l= a+ gate! later! alert+ needy! listener_l+ 2", log: "l", main: `
l: {cmd.wait: [name: echo l >> log, cwd: ROOT, listen: [a]]}
a: CHANGES
gate: {FAILS: [failhard: true]}
later: CHANGES
alert: {CHANGES: [onfail: [gate, later]]}
needy: {CHANGES: [onfail: [gate], require: [later]]}`},
		{name: "failhard for the run", args: []string{"failhard=True"}, want: "soft! hard! later! 2", says: []string{`because \"test: hard\" failed`}, main: `
soft: {FAILS: [failhard: false]}
hard: FAILS
later: STEADY`},
		{name: "onfail_stop forgives a handled failure", want: "a! fix= 0", main: `
a: FAILS
fix: {STEADY: [onfail: [a], onfail_stop: false]}`},
		{name: "onfail_stop forgives no other", want: "a! fix= b! 2", main: `
a: FAILS
fix: {STEADY: [onfail: [a], onfail_stop: false]}
b: FAILS`},
		{name: "conditions that are functions and constants", want: "a= b+ c= d+ e+ 0", main: `
a: {CHANGES: [unless: [{fun: cmd.run_all, args: [echo x], get_return: stdout}]]}
b: {CHANGES: [unless: [{fun: cmd.run_all, args: [echo x], get_return: stderr}]]}
c: {CHANGES: [onlyif: false]}
d: {CHANGES: [onlyif: true]}
e: {CHANGES: [unless: [{fun: cmd.run, cmd: echo x; exit 1, python_shell: true}]]}`},
		{name: "conditions get the state's options", want: "a+ b= 0", log: "x", main: `
a: {CHANGES: [cwd: ROOT, env: {V: x}, onlyif: echo $V >> log]}
b: {cmd.run: [name: exit 0, env: {V: x}, cmd_opts_exclude: [env], onlyif: test -n "$V"]}`},
		{name: "a missing program and a missing folder are warnings", want: "a+ b= 0", says: []string{"exited with 127", "could not start"}, main: `
a: {CHANGES: [unless: no-such-program]}
b: {cmd.run: [name: exit 0, cwd: ROOT/absent, onlyif: exit 0]}`},
		{name: "a condition that cannot start is no success", want: "a! b! c! d= 2", says: []string{"could not start"}, main: `
a: {cmd.run: [name: exit 0, cwd: ROOT/absent, unless: exit 1]}
b: {cmd.run: [name: exit 0, runas: no-such-user, unless: exit 1]}
c: {cmd.run: [name: exit 0, shell: no-such-shell, onlyif: exit 0]}
d: {cmd.run: [name: exit 0, runas: no-such-user, onlyif: exit 0]}`},
		{name: "a test allows for the folder of an unless", args: []string{"test=True"}, want: "a? 0", main: `
a: {cmd.run: [name: exit 0, cwd: ROOT/absent, unless: exit 1]}`},
		{name: "check_cmd decides", want: "a= b! 2", main: `
a: {FAILS: [check_cmd: [exit 0]]}
b: {STEADY: [check_cmd: exit 1]}`},
		{name: "retry until a failure", want: "a! 2", log: "x x", says: []string{"Attempt 1 changed"}, main: `
a: {cmd.run: [name: echo x >> log; test $(wc -l < log) -lt 2, cwd: ROOT, retry: {attempts: 5, interval: 0, until: false}]}`},
		{name: "test for one state", want: "a? b+ 0", log: "b", main: `
a: {cmd.run: [name: echo a >> log, cwd: ROOT, test: true]}
b: {cmd.run: [name: echo b >> log, cwd: ROOT]}`},
		{name: "no state escapes a test run", args: []string{"test=True"}, want: "a? 0", main: `
a: {cmd.run: [name: echo a >> log, cwd: ROOT, test: false, check_cmd: [echo c >> ROOT/log]]}`},
		{name: "slots are filled at the state's turn", want: "a+ b+ 0", log: "early-late", main: `
a: {cmd.run: [name: printf early > word, cwd: ROOT]}
b:
  cmd.run:
    - name: echo $V >> log
    - cwd: __slot__:salt:pillar.get(root)
    - env: [V: "__slot__:salt:cmd.run_all('cat word', cwd=ROOT).stdout ~ -late"]`},
		{name: "a run within a run", want: "a+ 0", log: "inner", other: "i: {cmd.run: [name: echo inner >> log, cwd: ROOT]}", main: `
a: {module.run: [state.apply: [other]]}`},
		{name: "what is ignored is said", want: "a= 0", main: `
a:
  STEADY:
    - coment: x
    - parallel: true
    - aggregate: true
    - reload_modules: true
    - use: [test: ghost]
    - comment: one
    - comment: two`, says: []string{
			`main.sls:3: test.succeed_without_changes has no argument \"coment\", which is ignored; did you mean comment?`,
			"main.sls:4: parallel has no effect", `main.sls:7: use names \"test: ghost\"`, "main.sls:8: comment is given again",
		}},
		{name: "an empty file", main: "# nothing", want: "0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			h := newHost(t)
			h.serve("main.sls", shorthand.Replace(c.main))
			h.serve("other.sls", shorthand.Replace(c.other))
			h.serve("third.sls", "b: test.nop")
			got := h.call(append([]string{"state.apply", "main"}, c.args...)...)
			equal(t, got.summary(), c.want)
			equal(t, h.log(), c.log)
			contains(t, string(got.raw), c.says...)
		})
	}
}
