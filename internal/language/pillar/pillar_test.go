package pillar_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"brine/internal/config"
	"brine/internal/language/pillar"
	"brine/internal/value"
)

type files map[string]string

func (f files) write(t *testing.T, dir string) string {
	t.Helper()
	for name, content := range f {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700),
			os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// open returns the tree of a master in dir, with the environment base in base and then more, and dev in dev.
func open(t *testing.T, dir string, lines ...string) *pillar.Tree {
	t.Helper()
	files{"master": "pillar_roots: {dev: [dev], base: [base, more]}\n" + strings.Join(lines, "\n")}.write(t, dir)
	settings, _, err := config.LoadMaster(dir)
	if err != nil {
		t.Fatal(err)
	}
	return pillar.Open(pillar.Options{Settings: &settings.States, Opts: settings.Opts()})
}

func show(ctx context.Context, tree *pillar.Tree, id string) string {
	packed, err := tree.Render(ctx, pillar.Minion{ID: id, Grains: value.NewMap().Set("id", value.Text("db1"))})
	if err != nil {
		return pillar.Summary(err)
	}
	data, _ := value.Unpack(packed)
	return value.Repr(data)
}

const topA = "base: {'*': [a]}"

// Salt 3006.0 gave the same for each.
func TestMerging(t *testing.T) {
	dir := files{
		"base/top.sls": "base:\n  'web*': [order: 2, late]\n  '*': [a, 'g.*']\n  web1: [ignore_missing: " +
			"true, gone]\n",
		"base/a/init.sls": "include: [.b, c: {key: 'x:y', defaults: {n: 5}}]\nm: {l: [1], a: a}\nx: {y: {n: 0}}",
		"base/a/b.sls":    "include: [a]\nm: {l: [2], a: b, b: b}",
		"more/c.sls":      "n: {{ n }}",
		"base/g/1.sls":    "g: 1",
		"more/g/2.sls":    "g: 2",
		"base/late.sls":   "g: late\nm: {l: [3]}",
		"more/late.sls":   "shadowed: true",
		"dev/top.sls":     "dev: {'*': [d]}",
		"dev/d.sls":       "d: {{ saltenv }}",
	}.write(t, t.TempDir())
	const rest = ", 'x': {'y': {'n': 0}}, 'g': 'late'"
	for setting, want := range map[string]string{
		"":                         "{'m': {'l': [3], 'a': 'a', 'b': 'b'}" + rest + ", 'd': 'dev'}",
		"pillar_merge_lists: true": "{'m': {'l': [1, 2, 3], 'a': 'a', 'b': 'b'}" + rest + ", 'd': 'dev'}",
		"pillar_includes_override_sls: true": "{'m': {'l': [3], 'a': 'a', 'b': 'b'}, 'x': {'y': {'n': 5}}, 'g': " +
			"'late', 'd': 'dev'}",
		"pillarenv: dev": "{'d': 'dev'}",
		"pillar_source_merging_strategy: overwrite": "{'m': {'l': [3]}" + rest + ", 'd': 'dev'}",
		"pillar_source_merging_strategy: none":      "{'m': {'l': [3], 'a': 'a', 'b': 'b'}" + rest + "}",
	} {
		tree := open(t, dir, setting)
		// The second time, the files without Jinja are not parsed again.
		for range 2 {
			if got := show(t.Context(), tree, "web1"); got != want {
				t.Errorf("%q:\n got %s\nwant %s", setting, got, want)
			}
		}
	}
}

func TestOneTreeKeepsMinionsApart(t *testing.T) {
	tree := open(t, files{
		"base/top.sls": "base:\n  '*': [a]\n  {{ grains.id }}: [{{ grains.id }}]",
		"base/a.sls":   "m: {all: 1}\ninclude: [t: {defaults: {seen: []}}]",
		"base/t.sls": "{% do seen.append(grains.id) %}{% do opts.update({grains.id: 1}) %}seen: " +
			"{{ seen }}\nother: {{ 'web1' in opts }}",
		"base/web1.sls": "m: {web: 1}", "base/db1.sls": "m: {db: 1}",
	}.write(t, t.TempDir()))
	got := show(t.Context(), tree, "web1") + show(t.Context(), tree, "db1")
	if got != "{'seen': ['web1'], 'other': True, 'm': {'all': 1, 'web': 1}}{'seen': ['db1'], 'other': False, 'm': "+
		"{'all': 1, 'db': 1}}" {
		t.Error(got)
	}
}

func TestFaults(t *testing.T) {
	doubling := files{"base/top.sls": "base: {'*': [0]}", "base/40.sls": "a: 1"}
	for i := range 40 {
		doubling[fmt.Sprintf("base/%d.sls", i)] = fmt.Sprintf("include: [%d: {key: a}, %[1]d: {key: b}]", i+1)
	}
	for _, test := range []struct {
		files
		want string
	}{
		{files{}, "{}"},
		{files{"base/top.sls": topA, "base/a.sls": "# nothing"}, "{}"},
		{files{"base/top.sls": topA}, `top.sls:1: there is no SLS "a" in the environment "base"`},
		{files{"base/top.sls": "qa: {'*': [a]}"}, `top.sls:1: there is no SLS "a" in the environment "qa"`},
		{files{"base/top.sls": "{% import 'gone' as x %}"}, "top.sls:1: a fault in the file"},
		{files{"base/top.sls": "base: {'I@a:b': [a]}"}, "top.sls:1: a fault in the file"},
		{files{"base/top.sls": "base: {'*': [dev: a]}", "dev/a.sls": "a: 1"}, "top.sls:1: a fault in the file"},
		{files{"base/top.sls": "base: {'*': [ignore_missing: true, a]}", "base/a.sls": "\n{% import 'gone' as x %}"},
			"a.sls:2: a fault in the file"},
		{files{"base/top.sls": topA, "base/a.sls": "- a"}, "a.sls:1: a pillar file must be a map"},
		{files{"base/top.sls": topA, "base/a.sls": "include: b"}, "a.sls:1: include must be a list"},
		{files{"base/top.sls": topA, "base/a.sls": "include:\n  - b:\n    key: x"}, "a.sls:2: an include must be"},
		{files{"base/top.sls": topA, "base/a.sls": "include:\n  - b.*"}, `a.sls:2: there is no SLS "b.*"`},
		{doubling, "more than 20000 files"},
	} {
		if got := show(t.Context(), open(t, test.write(t, t.TempDir())), "web1"); !strings.Contains(got, test.want) {
			t.Errorf("%.200q: got %s, want %s", test.files, got, test.want)
		}
	}
}

func TestRenderingEndsWithItsContext(t *testing.T) {
	tree := open(t, files{"base/top.sls": topA, "base/a.sls": "{% for a in range(9999) %}{% for b in range(9999) " +
		"%}{% endfor %}{% endfor %}"}.write(t, t.TempDir()))
	late := errors.New("too late")
	ctx, cancel := context.WithTimeoutCause(t.Context(), 20*time.Millisecond, late)
	defer cancel()
	if _, err := tree.Render(ctx, pillar.Minion{ID: "web1"}); !errors.Is(err, late) {
		t.Error(err)
	}
}

func TestALinkThatCannotBeFollowedIsAFault(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege")
	}
	for _, test := range []struct{ link, target, want string }{
		{"base/g/b.sls", "../inside.yaml", "{'a': 1, 'b': 1}"},
		{"base/g/b.sls", "../../outside.yaml", "top.sls:1: a fault in the file"},
		{"base/g/b.sls", "gone", "top.sls:1: a fault in the file"},
		{"base/g/.#a.sls", "editor's lock", "{'a': 1}"},
		{"dev/top.sls", "../outside.yaml", "dev:top.sls: a fault in the file"},
	} {
		dir := files{"base/top.sls": "base: {'*': ['g.*']}", "base/g/a.sls": "a: 1", "base/inside.yaml": "b: 1",
			"outside.yaml": "{}", "dev/x": ""}.write(t, t.TempDir())
		if err := os.Symlink(test.target, filepath.Join(dir, test.link)); err != nil {
			t.Fatal(err)
		}
		if got := show(t.Context(), open(t, dir), "web1"); got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestStampSeesEveryChangeThatCounts(t *testing.T) {
	for name, fits := range map[string]bool{
		"base/unused.sls": true, "more/a.sls": false, "base/a.sls": false, "more/g/new.sls": false,
		"dev/top.sls": false, "base/data.yaml": false,
	} {
		dir := files{
			"base/top.sls": "base: {'*': [a, 'g.*']}", "more/a.sls": "a: 1", "base/data.yaml": "a: 1",
			"base/g/x.sls": "{% include 'data.yaml' %}",
		}.write(t, t.TempDir())
		first, second := open(t, dir), open(t, dir)
		if got := show(t.Context(), first, "web1"); got != "{'a': 1}" || !second.Fits(t.Context(), first.Stamp()) {
			t.Fatal(got, "or the stamp does not fit its own files")
		}
		files{name: "a: 2"}.write(t, dir)
		if open(t, dir).Fits(t.Context(), second.Stamp()) != fits {
			t.Errorf("after writing %s, want %v", name, fits)
		}
	}
}

func TestTheLogHasCausesWithoutValues(t *testing.T) {
	for _, fault := range []string{
		`{{ {}[s] }}`, `{{ raise(s) }}`, `{{ [].index(s) }}`, `{{ {}.pop(s) }}`, `{{ s + 1 }}`, `{{ s|nothing }}`,
		`{{ '%d' % s }}`,
		`{{ ('{' ~ s ~ '}').format() }}`, `{{ s|load_json }}`, `{{ 'a'|regex_search('((' ~ s) }}`, `{{ salt[s]() }}`,
		`{% include s %}`,
		`{{ salt['match.compound'](s) }}`, `{{ {}[s * 500] }}`, `{{ {}[77777] }}`, `{{ [][77777] }}`,
		`{{ salt['pillar.keys'](s) }}`,
		`{{ salt.slsutil.renderer(string='{{ raise(s) }}', s=s) }}`, "a: *{{ s }}", "a: !hunter x",
		"include: [....hunter]", `{{ 'a'.encode(s) }}`, `{{ [1]|map(s)|list }}`, `{{ 'a'|int(**{s: 1}) }}`,
	} {
		tree := open(t, files{"base/top.sls": topA,
			"base/a.sls": `{% set s = "hunter ' hunter \" hunter) hunter" %}` + "\n" + fault}.write(t, t.TempDir()))
		_, err := tree.Render(t.Context(), pillar.Minion{ID: "web1"})
		if err == nil {
			t.Errorf("%s: no error", fault)
			continue
		}
		logged := pillar.WithoutValues(err)
		if t.Log(logged); !strings.HasPrefix(logged, "a.sls:2: ") || len(logged) < 16 ||
			strings.Contains(logged, "hunter") || strings.Contains(logged, "777") {
			t.Errorf("%s: %s", fault, logged)
		}
	}
}
