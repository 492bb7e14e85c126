package gate

import (
	"slices"
	"strings"
	"testing"

	"brine/internal/catalog"
	"brine/internal/function"
	"brine/jobs"
)

func TestInnerFunctionsAreFoundInEveryForm(t *testing.T) {
	t.Parallel()
	// Words are parted by |. One that starts with a form and a caret has that form.
	for line, want := range map[string]string{
		"test.echo|function=cmd.run":                                         "",
		"cmd.run|ls":                                                         "",
		"cmd.run|ls|template=jinja":                                          "*",
		`cmd.run|j^"template=jinja"`:                                         "",
		`cmd.script|a|k^template="jinja"`:                                    "*",
		"schedule.add|a|function=cmd.run|hours=1":                            "cmd.run",
		"schedule.add|function=test.ping|t^func=cmd.run|a":                   "cmd.run test.ping",
		`schedule.add|a|k^fun="cmd\u002erun"`:                                "cmd.run",
		`schedule.add|a|k^function=["cmd.run"]`:                              "*",
		"schedule.add|a|function=mine.send|job_args=[a.b]":                   "a.b mine.send",
		"schedule.add|a|fun=cmd.run|kwargs={template: j}":                    "*",
		"schedule.modify|a|function=test.ping":                               "test.ping",
		"schedule.modify|a|job_args=[reboot]":                                "*",
		"schedule.modify|a|fun=test.ping":                                    "*",
		"schedule.run_job|a":                                                 "*",
		"mine.send|cmd.run|id":                                               "cmd.run",
		"mine.send|test.ping|mine_function=cmd.run":                          "cmd.run",
		"mine.send|mine_function=|name=cmd.run":                              "cmd.run",
		`mine.send|j^"cmd.run"|j^"mine_function=test.ping"`:                  "cmd.run",
		"mine.send|mine.send|mine.send|cmd.run":                              "cmd.run mine.send",
		"mine.send" + strings.Repeat("|mine.send", 2*maxInner):               "*",
		"mine.update|clear=True":                                             "",
		"mine.update|False|[cmd.run, test.ping]":                             "cmd.run test.ping",
		"mine.update|mine_functions={a: [{mine_function: b.c}, x], d.e: []}": "b.c d.e",
		"event.send|a|with_pillar=True":                                      "pillar.items",
		"state.apply|web":                                                    "",
		"state.single|pkg.installed|vim|test=True|refresh=1":                 "pkg.*",
		"state.single|name=id|fun=cmd.run":                                   "cmd.run",
		"state.single|test.nop|a|unless=id":                                  "*",
		"state.single|test.nop|__slot__:salt:cmd.run(id)":                    "*",
		`state.single|pkg.installed|a|pkgs=["_\x5fslot__:"]`:                 "*",
		"state.single|file.managed|/a|template=jinja":                        "*",
		"state.single|module.run|cmd.run":                                    "*",
		"state.single|own.state|a":                                           "*",
		"state.high|{}":                                                      "*",
		"slsutil.renderer|string=a":                                          "*",
	} {
		words := strings.Split(line, "|")
		call := jobs.Call{Function: words[0]}
		for _, word := range words[1:] {
			if form, text, found := strings.Cut(word, "^"); found {
				call.Add(jobs.Form(form[0]), text)
			} else {
				call.Add(jobs.Typed, word)
			}
		}
		if got := strings.Join(InnerFunctions(call), " "); got != want {
			t.Errorf("%.80s runs %q, want %q", line, got, want)
		}
	}
}

func TestWhatSeemsToCallOthersIsDeclaredSo(t *testing.T) {
	t.Parallel()
	// The first two refuse a template, and to the others fun names an entry.
	innocent := []string{"cp.get_dir", "cp.get_file", "mine.delete", "mine.get"}
	check := func(kind string, spec *function.Spec, suspect func(name string) bool) {
		for _, param := range slices.Concat(spec.Params, spec.Options) {
			if suspect(param.Name) && !param.CallsOthers && !spec.Is(function.CallsOthers) {
				t.Errorf("the %s %s: the argument %s needs the flag calls", kind, spec.Name, param.Name)
			}
		}
	}
	for _, spec := range catalog.Functions() {
		check("function", spec, func(name string) bool {
			return !slices.Contains(innocent, spec.Name) &&
				(name == "fun" || name == "template" || name == "with_pillar" || strings.Contains(name, "function"))
		})
	}
	for _, spec := range catalog.States() {
		check("state", spec, func(name string) bool {
			return name == "template" || name == "check_cmd" || strings.HasSuffix(name, "_pillar")
		})
	}
}

func TestAllFunctionsTakeAGrantOfAll(t *testing.T) {
	t.Parallel()
	for functions, want := range map[string][2]bool{
		"*": {true, true}, "*.*": {true, true}, "pkg.*": {true, false}, "* !cmd.*": {true, false},
		"pkg.* !pkg.remove": {}, "* !*remove": {}, "pkg.install": {}, "pkg.?": {}, "?": {},
	} {
		var g grant
		g.Functions = strings.Fields(functions)
		if got := [2]bool{g.allowsFunction("pkg.*"), g.allowsFunction(AnyFunction)}; got != want {
			t.Errorf("%s allows a module and everything: %v", functions, got)
		}
	}
}
