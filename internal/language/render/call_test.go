package render

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"brine/internal/language/jinja"
	"brine/internal/language/jinja/python"
	"brine/internal/language/render/filters"
	"brine/internal/value"
)

func TestTheHostGetsWhatTheScopeCannotDo(t *testing.T) {
	scope := newScope(t, tree{"f": "in the tree"})
	scope.Host = echoHost{"cmd.run", "file.join", "pillar.get", "pillar.items", "cp.get_file_str"}
	for source, want := range map[string]string{
		"{{ salt.cmd.run('x', (1, 2), env={'a': range(1)}) }}":   "{'fun': 'cmd.run', 'args': ['x', [1, 2]], 'keywords': {'env': {'a': [0]}}}",
		"{{ salt['file.join']('a') }} {{ 'cmd.run' in salt }}":   "a True",
		"{{ salt['pillar.get']('password') }}":                   "s3cret",
		"{{ salt['cp.get_file_str']('salt://f?saltenv=base') }}": "in the tree",
	} {
		wantText(t, scope, source, want)
	}
	if _, retcode, err := scope.Call(t.Context(), "cmd.run", nil, nil); retcode != 3 || err != nil {
		t.Errorf("got %d, %v", retcode, err)
	}
	_, err := text(t, scope, "{{ salt['pillar.get']('fun', pillarenv='dev') }}")
	wantError(t, "a pillar that failed", err, "failed to render")
}

func TestUnknownFunctions(t *testing.T) {
	master, minion := newScope(t, nil), newScope(t, nil)
	minion.Host = echoHost{"cmd.run"}
	for _, c := range []struct {
		scope        *Scope
		source, want string
	}{
		{minion, "{{ salt['cmd.rnu']('x') }}", `did you mean "cmd.run"?`},
		{minion, "{{ salt.pilar.get('x') }}", `did you mean "pillar"?`},
		{minion, "{{ salt.cmd.rnu('x') }}", `did you mean "run"?`},
		{master, "{{ salt.cmd.run('x') }}", "cannot run programs or read the host"},
		{master, "{{ salt['cmd.run']('x') }}", "cannot run programs or read the host"},
		{master, "{{ salt.file.read('/x') }}", "cannot run programs or read the host"},
		{master, "{{ salt['pilar.get']('x') }}", `did you mean "pillar.get"?`},
		{master, "{{ salt['cp.get_file_str']('/x') }}", "only salt:// URLs"},
		{master, "{{ salt['slsutil.renderer']('/x') }}", "only salt:// URLs"},
		{master, "{{ salt['pillar.get']('x', pillarenv='dev') }}", "only on a minion"},
	} {
		_, err := text(t, c.scope, c.source)
		wantError(t, c.source, err, c.want)
	}
	_, _, err := master.Call(t.Context(), "pilar.get", nil, nil)
	wantError(t, "Call", err, "cannot run programs", "did you mean pillar.get?")
}

func TestCallSharesNothingWithTheScope(t *testing.T) {
	scope := newScope(t, nil)
	scope.Pillar = jsonMap(t, `{"a": {"b": 1}}`)
	result, _, err := scope.Call(t.Context(), "pillar.get", []value.Value{value.Text("a")}, nil)
	if err != nil {
		t.Fatal(err)
	}
	result.(*value.Map).Set("b", value.Int(2))
	wantText(t, scope, "{{ pillar }}", "{'a': {'b': 1}}")
}

func TestMergeSharesNothing(t *testing.T) {
	base, over := jsonMap(t, `{"m": {"a": [1]}}`), jsonMap(t, `{"m": {"a": [2]}, "n": {}}`)
	merged, err := Merge(base, over, "", true)
	if got := value.Repr(merged); got != "{'m': {'a': [1, 2]}, 'n': {}}" || err != nil {
		t.Fatalf("got %s, %v", got, err)
	}
	for _, item := range merged.All() {
		item.(*value.Map).Set("x", value.None{})
	}
	if got := value.Repr(value.NewList(base, over)); got != "[{'m': {'a': [1]}}, {'m': {'a': [2]}, 'n': {}}]" {
		t.Errorf("they became %s", got)
	}
	_, err = Merge(base, over, "aggregate", false)
	wantError(t, "aggregate", err, "not a merge strategy")
}

func TestLoggedTextStaysText(t *testing.T) {
	var log bytes.Buffer
	scope := newScope(t, nil)
	scope.Log = zerolog.New(&log).Level(zerolog.InfoLevel)
	wantText(t, scope, `{% do salt.log.debug(pillar) %}{% do salt.log.critical('a\n\x1b%s') %}{% do salt.log.info('x' * 100000) %}`, "")
	lines := strings.Split(strings.TrimSpace(log.String()), "\n")
	if len(lines) != 2 || !strings.Contains(lines[0], `"level":"error","text":"a\n\u001b%s"`) || len(lines[1]) > maxLogged+100 {
		t.Errorf("the log has %.500s", log.String())
	}
}

func TestWhereSaltIsSilentOrFails(t *testing.T) {
	scope := newScope(t, nil)
	scope.Opts = jsonMap(t, `{"pillar_raise_on_missing": true, "key": "sdb://vault/key"}`)
	wantText(t, scope, "{{ ifelse('db*', 1, 'web*', 2, 3) }} {{ ifelse(false, 1, 2) }} {{ ifelse('db*', 1, 2, minion_id='db1') }}", "2 2 1")
	wantText(t, scope, "{{ '2002/12/25'|strftime('%d.%m.%y') }} {{ '99999999999999999999'|to_num }} [{{ salt['pillar.get']('x', '') }}]",
		"25.12.02 99999999999999999999 []")
	for source, want := range map[string]string{
		"{{ salt['pillar.get']('x') }}":             "pillar_raise_on_missing",
		"{{ salt['config.get']('key') }}":           "sdb://",
		"{{ not salt['match.compound']('a and') }}": "match.compound",
		"{{ nothing|yaml }}":                        "nothing",
		"{{ nothing|is_list }}{{ nothing|avg }}":    "nothing",
		"{{ '::1'|ipaddr('privat') }}":              "not an option",
		"{{ '10.0.0.0/8'|network_hosts }}":          "more than 65536",
		"{{ salt.slsutil.serialize('toml', {}) }}":  `"toml" is not supported`,
	} {
		_, err := text(t, scope, source)
		wantError(t, source, err, want)
	}
}

func TestRunawayDataIsRefused(t *testing.T) {
	const loop = "{% set m = {'l': []} %}{% do m.l.append(m) %}{% do m.update(m=m) %}{% do pillar.update(m=m) %}"
	for _, call := range []string{
		"salt['slsutil.merge'](m, m)", "salt['defaults.merge'](m, m)", "salt['defaults.deepcopy'](m)", "salt['pillar.items']()",
		"salt['pillar.get']('m', m, merge=True)", "salt['match.pillar']('m:*:x')",
		"salt['grains.filter_by']({'default': {} }, merge=m)", "m|json", "m.l|unique", "m.l|union([])",
	} {
		_, err := text(t, newScope(t, nil), loop+"{% do "+call+" %}")
		wantError(t, call, err, "deep")
	}
	_, err := text(t, newScope(t, tree{"self": "{{ salt['slsutil.renderer']('salt://self') }}"}), "{% include 'self' %}")
	wantError(t, "a file that renders itself", err, "deep")
	_, err = text(t, newScope(t, nil), "{% set big = range(50000)|list %}{% for i in range(1000) %}{% do salt.defaults.deepcopy(big) %}{% endfor %}")
	if !errors.Is(err, jinja.ErrLimit) {
		t.Errorf("copies in a loop: %v", err)
	}
}

// A wrong argument must give an error, and never a panic.
func TestEveryFunctionAndFilterTakesAnyArguments(t *testing.T) {
	samples := jsonMap(t, `{"all": [null, "", "a:1", -1, [], [1, null, [2]], {"a": {}}]}`)
	var calls []string
	for _, own := range AllFunctions() {
		calls = append(calls, "salt['"+own.Name+"'](a, *b)")
	}
	for _, name := range filters.Names() {
		calls = append(calls, "a|"+name+"(*b)")
	}
	const count = 10
	scope := newScope(t, tree{})
	for _, call := range calls {
		source := []byte("{% set all = all + [(1,), nothing, range] %}{% set a, b = all[i], [all[j], all[i]][:n] %}{% do " + call + " %}")
		for pick := range value.Int(count * count) {
			variables := samples.Clone().Set("i", pick/count).Set("j", pick%count).Set("n", pick%3)
			_, err := scope.Text(t.Context(), File{}, source, variables)
			if errors.Is(err, python.ErrInternal) {
				t.Fatalf("%s with %s: %v", call, value.Repr(variables), err)
			}
		}
	}
}

func BenchmarkPillarGet(b *testing.B) {
	scope := newScope(b, nil)
	for b.Loop() {
		if _, err := text(b, scope, "{% for i in range(1000) %}{{ salt['pillar.get']('password', {}) }}{% endfor %}"); err != nil {
			b.Fatal(err)
		}
	}
}
