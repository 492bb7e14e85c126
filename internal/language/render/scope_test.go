package render

import (
	"context"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"brine/internal/value"
	"brine/internal/value/valuetest"
)

// AllFunctions is set by TestMain, from outside this package, since the modules import it.
var AllFunctions func() map[string]*Function

// tree is the environment base.
type tree map[string]string

func (tree) Envs(context.Context) ([]string, error) { return []string{baseEnv}, nil }

func (t tree) Read(_ context.Context, env, path string) ([]byte, error) {
	content, found := t[path]
	if !found || env != baseEnv {
		return nil, fs.ErrNotExist
	}
	return []byte(content), nil
}

func (t tree) List(_ context.Context, _, prefix string) ([]string, error) {
	paths := map[string]bool{}
	for path := range t {
		paths[path] = true
		for folder := folderOf(path); folder != ""; folder = folderOf(folder) {
			paths[folder+"/"] = true
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(paths)), func(path string) bool { return !strings.HasPrefix(path, prefix) }), nil
}

// echoHost answers each of its functions with the call that it got.
type echoHost []string

func (h echoHost) Names() []string      { return h }
func (h echoHost) Has(name string) bool { return slices.Contains(h, name) }

func (echoHost) Call(_ context.Context, name string, args []value.Value, keywords *value.Map) (value.Value, int, error) {
	return value.NewMap().Set("fun", value.Text(name)).Set("args", value.NewList(args...)).Set("keywords", keywords.Clone()), 3, nil
}

func jsonMap(t testing.TB, document string) *value.Map {
	t.Helper()
	return valuetest.JSON(t, document).(*value.Map)
}

func newScope(t testing.TB, files tree) *Scope {
	t.Helper()
	return &Scope{
		ID: "web1", Files: files, Grains: value.NewMap(), Opts: value.NewMap(), Functions: AllFunctions,
		Pillar: jsonMap(t, `{"password": "s3cret"}`),
	}
}

func text(t testing.TB, scope *Scope, source string) (string, error) {
	t.Helper()
	return scope.Text(t.Context(), File{Path: "dir/t.j2"}, []byte(source), nil)
}

func wantText(t *testing.T, scope *Scope, source, want string) {
	t.Helper()
	if got, err := text(t, scope, source); got != want || err != nil {
		t.Errorf("%q: got %q, %v; want %q", source, got, err, want)
	}
}

// wantError also checks that the pillar is not quoted.
func wantError(t *testing.T, what string, err error, parts ...string) {
	t.Helper()
	if err == nil || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("%q: the error is %v", what, err)
		return
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q: the error lacks %q: %v", what, part, err)
		}
	}
}
