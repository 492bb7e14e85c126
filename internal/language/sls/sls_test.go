package sls_test

import (
	"context"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"brine/internal/function"
	"brine/internal/language/render"
	"brine/internal/language/sls"
	"brine/internal/language/yamlvalue"
	shared "brine/internal/module/all"
	"brine/internal/value"
)

// files serves main.sls, and for any other name what its function returns.
type files func(name string) string

func (files) Envs(context.Context) ([]string, error) { return []string{"base"}, nil }

func (files) List(context.Context, string, string) ([]string, error) { return nil, nil }

func (f files) Read(_ context.Context, _, path string) ([]byte, error) {
	if text := f(strings.TrimSuffix(path, ".sls")); text != "" {
		return []byte("#!yaml\n" + text), nil
	}
	return nil, fs.ErrNotExist
}

// echo is a host whose every function returns its arguments.
type echo struct{}

func (echo) Has(string) bool { return true }

func (echo) Call(_ context.Context, _ string, args []value.Value, keywords *value.Map) (value.Value, int, error) {
	return value.NewMap().Set("args", value.NewList(args...)).Set("named", keywords), 0, nil
}

func newScope(serve files) *render.Scope {
	return &render.Scope{
		Functions: shared.Functions,
		Env:       "base", Grains: value.NewMap(), Pillar: value.NewMap(), Opts: value.NewMap(), Files: serve,
		Host: echo{},
	}
}

func compile(ctx context.Context, main string) ([]*sls.Chunk, []sls.Finding) {
	serve := func(name string) string { return map[string]string{"main": main}[name] }
	chunks, findings := sls.Compile(ctx, newScope(serve), sls.Named("base", "main"))
	nop := &function.Spec{Name: "test.nop", Options: []function.Param{{Name: "name"}}}
	return chunks, append(findings, sls.Check(chunks, []*function.Spec{nop})...)
}

func TestFindings(t *testing.T) {
	for main, want := range map[string]string{
		"[a]":                               "fault 2: an SLS must be a map of ids",
		"80: test.nop":                      "fault 2: the id 80 is not text",
		"a:":                                `fault 2: the id "a" must have a state under it`,
		"a:\n  test.nop:":                   "fault 3: test.nop has a colon and no arguments",
		"a:\n  test.nop:\n    name: x":      "fault 3: the arguments of test.nop must be a list",
		"a: {test: [name: x]}":              "fault 2: test has no function",
		"a: {test.nop: [other]}":            "fault 2: this item of test.nop is neither",
		"a: {test.nop: [], test.other: []}": `fault 2: the id "a" has two test states`,
		"a:\n  test.nop: []\n  require: [test: a]": "fault 4: require is an argument",
		"a:\n  test.nop:\n    - onchanges:":        "fault 4: onchanges is empty",
		"a: {test.nop: [require: [test: [b, c]]]}": "fault 2: each item of require must name one state",
		"a: {test.nop: [names: x]}":                "fault 2: names must be a list",
		"a: {test.nop: [unless: [test -f x: y]]}":  "fault 2: a map in unless needs fun",
		"a: {test.nop: [listen: [test: b]]}":       `fault 2: listen names "test: b", which is not in this run`,
		"a: {test.nop: [prereq: [a]]}":             "fault 2: requisites form a cycle",
		"include: main":                            "fault 2: include must be a list",
		"include: [..up]":                          "fault 2: the include",
		"exclude: [test: a]":                       "fault 2: each item of exclude must be",
		"a: {test.nop: [name: 5]}":                 "warning 2: name is",
		"a: {test.nop: [order: '5']}":              "warning 2: order must be a number",
		"a: {test.nop: [require: [{test: }]]}":     "warning 2: this item of require names no state",
		"a: {test.nop: [require_in: [ghost]]}":     `warning 2: require_in names "ghost"`,
		"a: {test.nop: [requier: [], names: [x, y, z]]}": "warning 2: " +
			"test.nop has no argument \"requier\", which is ignored; did you mean require?",
		"a: {test.nop: [retry: {atempts: 3}]}": `warning 2: retry has no setting "atempts"`,
	} {
		_, findings := compile(t.Context(), main)
		if len(findings) == 0 {
			t.Errorf("%q: no finding", main)
			continue
		}
		severity := map[bool]string{true: "fault", false: "warning"}[findings[0].Fatal]
		if got := fmt.Sprintf("%s %d: %v", severity, findings[0].Place.Line, findings[0].Cause); !strings.HasPrefix(got,
			want) || len(findings) > 1 {
			t.Errorf("%q: got %q of %v, want %q alone", main, got, findings, want)
		}
	}
}

// The numbers are those of Salt 3006.0.
func TestOrders(t *testing.T) {
	chunks, _ := compile(t.Context(), `
a: {test.nop: [names: [z, y: [order: 1]]]}
b: {test.nop: [order: last], cmd: [run]}
c: {test.nop: [order: -1]}
d: {test.nop: [order: first]}
extend: {d: {pkg.installed: []}}`)
	var got []string
	for _, chunk := range chunks {
		order, _ := chunk.Low.Get("order")
		got = append(got, fmt.Sprint(chunk.Module, " ", chunk.Name, " ", value.Repr(order)))
	}
	want := "test d 0, test y 1.0002, test z 10000.0001, cmd b 10001, pkg d 10100, test c 1010099, test b 1010100"
	if strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestExtendLeavesAnAliasAlone(t *testing.T) {
	chunks, _ := compile(t.Context(), `
a: {test.nop: [require: &shared [c]]}
b: {test.nop: [require: *shared]}
c: test.nop
extend: {a: {test: [require: [b]]}}`)
	for at, want := range []string{"['c', 'b']", "['c']"} {
		if got, _ := chunks[at].Low.Get("require"); value.Repr(got) != want {
			t.Errorf("%s requires %s, want %s", chunks[at], value.Repr(got), want)
		}
	}
}

func TestIncludesHaveALimit(t *testing.T) {
	count := 0
	endless := func(string) string {
		count++
		return fmt.Sprintf("include: [file%d]", count)
	}
	_, findings := sls.Compile(t.Context(), newScope(endless), sls.Named("base", "main"))
	if len(findings) != 1 || !strings.Contains(findings[0].String(), "at most 10000 SLS files") {
		t.Errorf("got %v", findings)
	}
}

func TestSlots(t *testing.T) {
	for slot, want := range map[string]string{
		`a.b()`:                                 `{'args': [], 'named': {}}`,
		`a.b(one two , ' 3 ', "", k = "x=y,)")`: `{'args': ['one two', ' 3 ', ''], 'named': {'k': 'x=y,)'}}`,
		`a.b([1, 2], 'it\'s').args`:             `['[1, 2]', "it's"]`,
		`a.b(k=~/x).named.k ~ /y`:               `'~/x/y'`,
		`a.b().absent`:                          `None`,
		`a.b().args ~ x`:                        "the slot's a.b gave list, to which ~ cannot add text",
		`a.b('open)`:                            "a slot must have the form",
		`a.b() and more`:                        "a slot must have the form",
	} {
		var got string
		if filled, err := sls.Fill(t.Context(), newScope(nil),
			value.NewList(value.Text("__slot__:salt:"+slot))); err != nil {
			got = err.Error()
		} else {
			got = value.Repr(filled.Items[0])
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", slot, got, want)
		}
	}
}

// FuzzCompile checks that no file panics, and that a plan without errors has each state once, after those it needs.
func FuzzCompile(f *testing.F) {
	f.Add("a: {test.nop: [require: [b], prereq_in: [c], use: [b]]}\nb: {test: [nop, names: [x, y: [order: " +
		"-1]]]}\nc: test.nop")
	f.Add("extend: {a: {test: [watch_in: [sls: main], name: x]}}\nexclude: [id: b]\na: {test.nop: [listen: [test: " +
		"'*']]}\nb: test.nop")
	f.Add("a: {test.nop: [name: '__slot__:salt:a.b(c, d=e).f ~ g', retry: {splay: 1}, unless: [{fun: a, args: b}]]}")
	f.Fuzz(func(t *testing.T, text string) {
		parsed, _ := yamlvalue.Parse(text)
		data, _ := parsed.(*value.Map)
		tree := sls.LoadData(t.Context(), newScope(func(string) string { return "" }), data)
		tree.High()
		chunks := tree.Compile()
		steps, findings := sls.Plan(chunks,
			[]*function.Spec{{Name: "test.nop", Options: []function.Param{{Name: "name"}}}})
		if sls.HasFault(findings) {
			return
		}
		done := map[*sls.Chunk]bool{}
		for _, step := range steps {
			for _, link := range step.Needs() {
				if link.Requisite != sls.Prereq && !done[link.Target] {
					t.Fatalf("%s comes before %s", step.Chunk, link.Target)
				}
			}
			if done[step.Chunk] {
				t.Fatalf("%s comes again", step.Chunk)
			} else if !step.Preview {
				done[step.Chunk] = true
			}
		}
		if len(done) != len(chunks) {
			t.Fatalf("%d states of %d are planned", len(done), len(chunks))
		}
	})
}
