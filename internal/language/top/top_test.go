package top_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"brine/internal/language/render"
	"brine/internal/language/top"
	shared "brine/internal/module/all"
	"brine/internal/value"
	"brine/internal/value/valuetest"
)

// tree has files by ENV/PATH.
type tree map[string]string

func (tree) Envs(context.Context) ([]string, error) { return []string{"dev", "base", "qa"}, nil }

func (f tree) Read(_ context.Context, env, path string) ([]byte, error) {
	if content, found := f[env+"/"+path]; found {
		return []byte(content), nil
	}
	return nil, fs.ErrNotExist
}

func (f tree) List(_ context.Context, env, prefix string) (paths []string, _ error) {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if strings.HasPrefix(name, env+"/"+prefix) {
			paths = append(paths, name[len(env)+1:])
		}
	}
	return paths, nil
}

func newScope(t *testing.T, files tree, opts string) *render.Scope {
	return &render.Scope{
		Functions: shared.Functions,
		ID:        "web1", Files: files, Opts: valuetest.JSON(t, opts).(*value.Map),
		Grains:     valuetest.JSON(t, `{"os": "Amazon Linux", "role": "app", "ipv4": ["10.0.0.5"]}`).(*value.Map),
		Pillar:     valuetest.JSON(t, `{"tier": "gold"}`).(*value.Map),
		Nodegroups: map[string]value.Value{"webs": value.Text("web*")},
	}
}

func match(t *testing.T, files tree, opts, env string) string {
	t.Helper()
	entries, err := top.Match(t.Context(), newScope(t, files, opts), "top.sls", env)
	if errors.Is(err, fs.ErrNotExist) {
		return "no top"
	} else if err != nil {
		return err.Error()
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Env+":"+entry.SLS+map[bool]string{true: "?"}[entry.IgnoreMissing])
	}
	return strings.Join(names, " ")
}

func TestMatchers(t *testing.T) {
	got := match(t, tree{"base/top.sls": `
base:
  '*': [a, dev: d, 007]
  'web* and I@tier:gold': [b, a]
  'db*': [no]
  'os:Amazon Linux': [match: grain, c]
  'web1,web2': [match: list, e, ignore_missing: true]
  'w.b\d': [match: pcre, f]
  webs: [match: nodegroup, g]
  10.0.0.0/8: [match: ipcidr, h]
  'tier:g.*': [match: pillar_pcre, i]
  web1: single
  N@webs:
    - subfilter: {'G@role:app': [j], 'G@role:db': [no]}
  'w*':
    - roles.{{ grains.role }}
  '*1':
`}, "{}", "")
	if want := "base:a base:007 base:b base:c base:e? base:f base:g base:h base:i base:single base:j base:roles.app " +
		"dev:d"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// Salt 3006.0 gave the same for each.
func TestEnvironments(t *testing.T) {
	files := tree{
		"base/top.sls": "base: {'*': [b]}\ndev: {'*': [bd]}\nqa: {'*': [bq]}",
		"dev/top.sls":  "base: {'*': [db]}\ndev: {'*': [d]}",
	}
	for _, test := range []struct{ opts, env, want string }{
		{`{}`, "", "base:b dev:bd qa:bq"},
		{`{}`, "dev", "dev:d"},
		{`{}`, "qa", "no top"},
		{`{"top_file_merging_strategy": "same"}`, "", "base:b dev:d qa:bq"},
		{`{"top_file_merging_strategy": "same", "env_order": ["dev", "base"]}`, "", "dev:d base:b"},
		{`{"top_file_merging_strategy": "merge_all"}`, "", "base:b base:db dev:bd dev:d qa:bq"},
		{`{"state_top_saltenv": "dev"}`, "", "dev:d"},
	} {
		if got := match(t, files, test.opts, test.env); got != test.want {
			t.Errorf("%s %s: got %s, want %s", test.opts, test.env, got, test.want)
		}
	}
}

func TestIncludes(t *testing.T) {
	got := match(t, tree{
		"base/top.sls":    "include: [tops.*]\nbase: {'*': [replaced], web1: [a]}",
		"base/tops/x.sls": "include: [top, tops.y]\nbase: {'*': [x]}",
		"base/tops/y.sls": "base: {'web*': [y]}",
	}, "{}", "")
	if got != "base:x base:a base:y" {
		t.Error(got)
	}
}

func TestMistakesHaveAPlace(t *testing.T) {
	for content, want := range map[string]string{
		"- a":                                    "top.sls:1: a top file must be a map",
		"'*':\n  - a":                            "top.sls:2: expected a map of targets",
		"base:\n  '*':\n    a: b":                "top.sls:3: a target must have a list",
		"base:\n  db:\n    - match: range":       "top.sls:3: match must be one of",
		"base:\n  db:\n    - matc: grain":        `top.sls:3: "matc" is neither an environment`,
		"base:\n  db:\n    - [a]":                "top.sls:3: expected the name of an SLS",
		"base:\n  not G@os:\n    - a":            "top.sls:2: invalid target",
		"base:\n  N@gone: [a]":                   "top.sls:2: invalid target",
		"\ninclude: [gone]":                      `top.sls:2: there is no SLS "gone"`,
		"\n{% import_yaml 'gone.yaml' as x %}\n": "top.sls:2: ",
	} {
		if got := match(t, tree{"base/top.sls": content}, "{}", ""); !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %s, want %s", content, got, want)
		}
	}
	if got := match(t, tree{"base/top.sls": ""}, `{"master_tops": true}`, ""); !strings.HasPrefix(got,
		"master_tops is not supported") {
		t.Error(got)
	}
}

func TestRulesForLint(t *testing.T) {
	scope := newScope(t, tree{"base/top.sls": "base:\n  web*:\n    - subfilter:\n        S@10.0.0.1: [a]\n  'os:x': " +
		"[match: grain, b]"}, "{}")
	document, err := scope.Document(t.Context(), render.File{Env: "base", Path: "top.sls"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	file, err := top.Parse(document)
	if err != nil {
		t.Fatal(err)
	}
	var got string
	for _, rule := range file.Rules() {
		parsed, err := rule.Target(nil)
		if err != nil {
			t.Fatal(err)
		}
		got += fmt.Sprintln(rule.Place, rule.Kind, parsed.NeedsGrains())
	}
	if got != "top.sls:2 compound false\ntop.sls:4 compound true\ntop.sls:5 grain true\n" {
		t.Error(got)
	}
}
