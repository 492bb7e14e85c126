//go:build unix

package states_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"brine/test/rig"
)

func newSite(t *testing.T, config ...string) *host {
	h := newHost(t, config...)
	h.serve("top.sls", "base: {'*': [app], nobody: [absent]}\ndev: {web: [tools]}")
	h.serve("app/init.sls", "include: [.parts.*]\nextend: {part: {test: [comment: x]}}\napp: {test.nop: [require_in: [test: part]]}")
	h.serve("app/parts/one.sls", "part: test.succeed_with_changes")
	h.serve("mixed.sls", "include: [dev: tools]")
	rig.WriteFile(t, filepath.Join(h.dir, "dev/tools.sls"), "tool-{{ saltenv }}-{{ pillar.get('v', 0) }}-{{ opts.test }}: test.nop")
	return h
}

func TestFunctionsThatRun(t *testing.T) {
	h := newSite(t)
	for _, c := range []struct {
		want string
		args []string
	}{
		{"app= part+ tool-dev-0-False= 0", []string{"state.apply"}},
		{"app= part? tool-dev-1-True= 0", []string{"state.highstate", "test=True", "pillar={v: 1}"}},
		{"app= part+ 0", []string{"state.highstate", "saltenv=base"}},
		{"tool-dev-0-False= 0", []string{"state.sls", "tools", "saltenv=dev"}},
		{"tool-dev-0-False= app= part+ 0", []string{"state.apply", "mixed,app"}},
		{"app= part? 0", []string{"state.test", "app", "test=False"}},
		{"app= 0", []string{"state.sls_id", "app", "app"}},
		{"app= part+ 0", []string{"state.sls_id", "part", "app"}},
		{"include= 0", []string{"state.single", "test.succeed_with_changes", "name=include", "unless=exit 0"}},
		{"exit 3! 2", []string{"state.single", "cmd.run", "exit 3"}},
		{"b= a? 0", []string{"state.high", "{a: {test.succeed_with_changes: [require: [b]]}, b: {test: [nop]}}", "test=True"}},
		{"app= part+ 0", []string{"state.high", h.call("state.show_sls", "app").compact()}},
	} {
		equal(t, h.call(c.args...).summary(), c.want)
	}
	contains(t, h.call("state.low", "{state: test, fun: nop, name: x}").compact(), `{"name":"x","changes":{},"result":true`)
}

func TestFunctionsThatShow(t *testing.T) {
	h := newSite(t)
	const (
		part = `{"state":"test","name":"part","__sls__":"app.parts.one","__env__":"base","__id__":"part","order":10000,`
		app  = `{"state":"test","name":"app","__sls__":"app","__env__":"base","__id__":"app","require_in":[{"test":"part"}],"order":10001,"fun":"nop"}`
		high = `{"app":{"test":[{"require_in":[{"test":"part"}]},"nop",{"order":10001}],"__sls__":"app","__env__":"base"},` +
			`"part":{"test":["succeed_with_changes",{"order":10000}],"__sls__":"app.parts.one","__env__":"base"},` +
			`"__extend__":[{"part":{"test":[{"comment":"x"}],"__sls__":"app","__env__":"base"}}]}`
	)
	for _, c := range []struct {
		want string
		args []string
	}{
		{`{"base":["app"],"dev":["tools"]}`, []string{"state.show_top"}},
		{`["app.parts.one","app","tools"]`, []string{"state.show_states"}},
		{high, []string{"state.show_sls", "app"}},
		{high, []string{"state.show_highstate", "saltenv=base"}},
		{`[` + part + `"fun":"succeed_with_changes"},` + app + `]`, []string{"state.show_low_sls", "app"}},
		{`[` + part + `"comment":"x","require":[{"test":"app"}],"fun":"succeed_with_changes"},` + app + `]`, []string{"state.show_lowstate", "saltenv=base"}},
		{"true", []string{"state.sls_exists", "app"}},
		{"false", []string{"state.sls_exists", "app,absent"}},
		{"true", []string{"state.id_exists", "app,part", "app"}},
		{"false", []string{"state.id_exists", "app,absent", "app"}},
		{"[]", []string{"state.running"}},
	} {
		got := h.call(c.args...)
		equal(t, got.compact(), c.want)
		equal(t, got.status, 0)
	}
}

func TestResultsHaveSaltsShape(t *testing.T) {
	got := newSite(t).call("state.sls_id", "app", "app")
	state := rig.Decode[map[string]map[string]any](t, string(got.raw))["test_|-app_|-app_|-nop"]
	equal(t, fmt.Sprint(slices.Sorted(maps.Keys(state))), "[__id__ __run_num__ __sls__ changes comment duration name result start_time]")
	equal(t, state["__sls__"], "app")
	equal(t, fmt.Sprintf("%T", state["duration"]), "float64")
	equal(t, regexp.MustCompile(`^\d\d:\d\d:\d\d\.\d{6}$`).MatchString(fmt.Sprint(state["start_time"])), true)
}

func TestAMinionWithoutStatesFails(t *testing.T) {
	got := newHost(t).call("state.apply")
	equal(t, got.status, 2)
	contains(t, got.states["no_|-states_|-states_|-None"].Comment, "no top file")
}

func TestTheConfigurationSetsDefaults(t *testing.T) {
	h := newHost(t, "test: true", "failhard: true")
	h.serve("main.sls", "a: {cmd.run: [name: exit 1]}\nb: test.nop")
	equal(t, h.call("state.apply", "main").summary(), "a? b= 0")
	equal(t, h.call("state.apply", "main", "test=False").summary(), "a! b! 2")
	equal(t, h.call("state.apply", "main", "test=False", "failhard=False").summary(), "a! b= 2")
}

func TestLaterStatesSeeWhatWasReloaded(t *testing.T) {
	h := newHost(t)
	h.serve("show.j2", "{{ pillar.get('word') }} {{ grains.get('word') }}\n")
	h.serve("main.sls", fmt.Sprintf(`
write: {cmd.run: [name: "echo 'word: pillar' > %s/data.sls; printf '\\ngrains: {word: grain}' >> %s/minion"]}
before: {file.managed: [name: ROOT/before, source: "salt://show.j2", template: jinja, reload_pillar: true, reload_grains: true]}
after: {file.managed: [name: ROOT/log, source: "salt://show.j2", template: jinja]}`, h.pillars, h.dir))
	equal(t, h.call("state.apply", "main").summary(), "write+ before+ after+ 0")
	equal(t, read(t, filepath.Join(h.root, "before")), "None None\n")
	equal(t, h.log(), "pillar grain")
}

func TestAChainOfTenThousand(t *testing.T) {
	h := newHost(t)
	h.serve("main.sls", "{% for n in range(10000) %}\ns{{ n }}: {test.nop: [require: [s{{ n + 1 }}]]}\n{% endfor %}\ns10000: test.nop")
	got := h.call("state.apply", "main")
	equal(t, got.status, 0)
	equal(t, got.state("s10000").Number, 0)
	equal(t, got.state("s0").Number, 10000)
}
