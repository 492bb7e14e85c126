package scope

import (
	"context"
	"errors"
	"strings"
	"testing"

	"brine/minion/internal/module"

	"brine/internal/config"
	"brine/internal/function"
	"brine/internal/language/render"
	"brine/internal/value"
	"brine/internal/value/valuetest"
	"brine/minion/internal/fileclient"
	"brine/minion/internal/registry"
	"brine/proto"
)

// bed is a minion whose master answers with pillar, and counts the requests.
type bed struct {
	*Opener
	t        *testing.T
	grains   *value.Map
	pillar   string
	requests int
}

func newBed(t *testing.T, functions map[string]func(*bed) (value.Value, error)) *bed {
	b := &bed{t: t, grains: value.NewMap().Set("old", value.Int(1)), pillar: `{"a": {"b": 1}}`}
	settings := config.DefaultMinion()
	var mine module.Module
	for name, run := range functions {
		mine.Functions = append(mine.Functions, function.Define(function.Spec{Name: name},
			func(context.Context, *module.Call, *function.NoArgs) (value.Value, error) { return run(b) }))
	}
	entry := module.Entry{Load: func() module.Module { return mine }, Names: []string{"my"}}
	table := registry.New(registry.Options{Modules: []module.Entry{entry}})
	b.Opener = New(Options{
		ID: "web1", Config: func() *config.Minion { return &settings }, Grains: func() *value.Map { return b.grains },
		Functions: table, Files: func() *fileclient.Client { return fileclient.New(nil, t.TempDir(), 0) }, StateDir: t.TempDir(),
		Master: func(context.Context, proto.Message) (proto.Message, error) {
			b.requests++
			data, _ := value.Pack(valuetest.JSON(t, b.pillar))
			forRuns, _ := value.Pack(valuetest.JSON(t, `{"failhard": true, "state_top": "x.sls", "nodegroups": {"g": "web*"}}`))
			return &proto.Pillar{Data: data, Settings: forRuns}, nil
		},
	})
	return b
}

func (b *bed) open(request Request) *render.Scope {
	b.t.Helper()
	scope, sources, err := b.Open(b.t.Context(), &module.Call{}, request)
	if err != nil {
		b.t.Fatal(err)
	}
	b.t.Cleanup(sources.Close)
	return scope
}

func TestThePillarIsFetchedWhenNeededAndItsChangesAreAnnounced(t *testing.T) {
	b, changes := newBed(t, nil), 0
	b.PillarChanged = func() { changes++ }
	check := func(request Request, want string, requests, wantChanges int) {
		t.Helper()
		pillar := b.open(request).Pillar
		if got := value.Repr(pillar); got != want || b.requests != requests || changes != wantChanges {
			t.Errorf("%+v: got %s after %d requests and %d changes", request, got, b.requests, changes)
		}
		pillar.Set("scribble", value.None{})
	}
	check(Request{NoPillar: true}, "{}", 0, 0)
	check(Request{Pillar: valuetest.JSON(t, `{"a": {"c": 2}}`).(*value.Map)}, "{'a': {'b': 1, 'c': 2}}", 1, 1)
	check(Request{}, "{'a': {'b': 1}}", 1, 1)
	check(Request{FreshPillar: true}, "{'a': {'b': 1}}", 2, 1)
	b.pillar = `{"a": 2}`
	check(Request{PillarEnv: "dev"}, "{'a': 2}", 3, 1)
	check(Request{}, "{'a': {'b': 1}}", 3, 1)
	check(Request{FreshPillar: true}, "{'a': 2}", 4, 2)
}

func TestTheMastersSettingsCount(t *testing.T) {
	scope := newBed(t, nil).open(Request{Env: "dev"})
	var got []string
	for _, name := range []string{"failhard", "state_top", "saltenv", "pillarenv", "test", "__cli", "id"} {
		setting, _ := scope.Opts.Get(name)
		got = append(got, value.Str(setting))
	}
	if text := strings.Join(got, " "); text != "True x.sls dev None False salt-minion web1" || scope.Nodegroups["g"] != value.Text("web*") {
		t.Error(text, scope.Nodegroups)
	}
}

func TestHost(t *testing.T) {
	b := newBed(t, map[string]func(*bed) (value.Value, error){
		"my.panic": func(*bed) (value.Value, error) { panic("boom") },
		"my.fail":  func(*bed) (value.Value, error) { return nil, errors.New("no luck") },
		"my.grains": func(b *bed) (value.Value, error) {
			b.grains = value.NewMap().Set("new", value.Int(2))
			return b.grains, nil
		},
	})
	scope := b.open(Request{NoPillar: true})
	for name, want := range map[string]string{"my.panic": "fault in Brine", "my.fail": "no luck", "my.gone": "is not available"} {
		if _, retcode, err := scope.Host.Call(t.Context(), name, nil, nil); err == nil || retcode == 0 || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %d, %v", name, retcode, err)
		}
	}
	result, _, err := scope.Host.Call(t.Context(), "my.grains", nil, nil)
	if err != nil || result == value.Value(b.grains) || value.Repr(scope.Grains) != "{'new': 2}" {
		t.Errorf("got %v and the grains %s, or the minion's own map", err, value.Repr(scope.Grains))
	}
}
