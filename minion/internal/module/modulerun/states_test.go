package modulerun

import (
	"context"
	"errors"
	"slices"
	"testing"

	"brine/internal/state"
	"brine/minion/internal/module/moduletest"

	"brine/internal/language/yamlvalue"
	"brine/internal/value"
)

// host records its calls. x.give returns its keyword "it".
type host struct{ calls []string }

func (h *host) Has(name string) bool { return name != "x.absent" }

func (h *host) Call(_ context.Context, name string, args []value.Value, keywords *value.Map) (value.Value, int, error) {
	if name == "sys.argspec" {
		specs, err := yamlvalue.Parse("{x.many: {args: [path, flags], defaults: [null], varargs: True}, x.one: {args: [pkgs]}}")
		return specs, 0, err
	}
	h.calls = append(h.calls, name+value.Repr(value.NewList(args...))+value.Repr(keywords))
	switch name {
	case "x.give":
		it, _ := keywords.Get("it")
		return it, 0, nil
	case "x.broken":
		return nil, 0, errors.New("broken")
	case "x.exit":
		return value.Text(""), 3, nil
	}
	return value.Bool(true), 0, nil
}

func TestRun(t *testing.T) {
	for _, c := range []struct {
		arguments string
		outcome   state.Outcome
		changes   string
		calls     []string
	}{
		{"name: id, x.one: [a, {k: 1}, b], 'x.one:again': null", state.Succeeded, "{'x.one': True, 'x.one:again': True}", []string{"x.one['a', 'b']{'k': 1}", "x.one[]{}"}},
		{"name: id, x.broken: [], x.one: []", state.Failed, "{'x.one': True}", []string{"x.broken[]{}", "x.one[]{}"}},
		{"name: id, x.one: [], x.absent: []", state.Failed, "{}", nil},
		{"name: id, x.one: null, stray: 1", state.Failed, "{}", nil},
		{"name: id, x.give: [it: False]", state.Failed, "{}", []string{"x.give[]{'it': False}"}},
		{"name: id, x.give: [it: {retcode: 2}]", state.Failed, "{}", []string{"x.give[]{'it': {'retcode': 2}}"}},
		{"name: x.one, m_name: nginx, kwargs: {k: 1}, pkgs: [a]", state.Succeeded, "{'ret': True}", []string{"x.one[]{'name': 'nginx', 'k': 1, 'pkgs': ['a']}"}},
		{"name: x.many, args: [a, b], path: /p, flags: [f]", state.Succeeded, "{'ret': True}", []string{"x.many['/p', 'a', 'b']{'flags': ['f']}"}},
		{"name: x.give, it: {a: {result: False}}", state.Failed, "{'ret': {'a': {'result': False}}}", []string{"x.give[]{'it': {'a': {'result': False}}}"}},
		{"name: x.give, it: null", state.Succeeded, "{'ret': None}", []string{"x.give[]{'it': None}"}},
		{"name: x.absent", state.Failed, "{}", nil},
		{"name: x.one, returner: redis", state.Failed, "{}", nil},
	} {
		bed, functions := moduletest.New(t, Module()), &host{}
		bed.Scope.Host = functions
		arguments := "{" + c.arguments + "}"
		tested := bed.Test("module.run", arguments)
		bed.Apply("module.wait", arguments)
		if (tested.Outcome == state.Pending) != (c.calls != nil) || functions.calls != nil {
			t.Errorf("%s: a test run gave %+v and called %q", arguments, tested, functions.calls)
		}
		got := bed.React("module.wait", arguments, false)
		if got.Outcome != c.outcome || value.Repr(got.Changes) != c.changes || !slices.Equal(functions.calls, c.calls) {
			t.Errorf("%s: got %+v, changes %s, calls %q", arguments, got, value.Repr(got.Changes), functions.calls)
		}
	}
}

func TestAReturnCodeAloneIsAWarning(t *testing.T) {
	bed := moduletest.New(t, Module())
	bed.Scope.Host = &host{}
	for _, arguments := range []string{"name: x.exit", "{name: id, x.exit: []}"} {
		if got := bed.Apply("module.run", arguments); got.Outcome != state.Succeeded || len(got.Warnings) != 1 {
			t.Errorf("%s: got %+v", arguments, got)
		}
	}
}
