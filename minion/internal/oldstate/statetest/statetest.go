// Package statetest runs state functions one at a time, on a file tree in a temporary folder.
package statetest

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"brine/internal/config"
	"brine/internal/filetree"
	"brine/internal/language/render"
	"brine/internal/language/yamlvalue"
	"brine/internal/value"
	"brine/minion/internal/fetch"
	"brine/minion/internal/fileclient"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/proc"
)

// Bed is one minion, as state functions see it.
type Bed struct {
	// Roots is the folder behind salt://.
	Roots string
	// Scope may be given grains, pillar and a Host.
	Scope render.Scope
	// RequiredFiles is given to every call.
	RequiredFiles []oldstate.RequiredFile

	t         *testing.T
	functions []oldstate.Function
	stateDir  string
	runner    *proc.Runner
}

// New returns a bed for the given functions.
func New(t *testing.T, functions []oldstate.Function) *Bed {
	return &Bed{
		Roots: t.TempDir(), t: t, functions: functions, stateDir: t.TempDir(),
		Scope:  render.Scope{ID: "bed", Env: "base", Grains: value.NewMap(), Pillar: value.NewMap(), Opts: value.NewMap(), Log: zerolog.Nop()},
		runner: proc.NewRunner(proc.Options{KillGrace: time.Second, Log: zerolog.Nop()}),
	}
}

// Serve puts a file behind salt://.
func (b *Bed) Serve(path, content string) {
	b.t.Helper()
	path = filepath.Join(b.Roots, path)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		b.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		b.t.Fatal(err)
	}
}

// Apply runs a state whose arguments are a YAML map.
func (b *Bed) Apply(function, arguments string) oldstate.Result {
	b.t.Helper()
	return b.run(function, arguments, false, false)
}

// Test is Apply with test=True.
func (b *Bed) Test(function, arguments string) oldstate.Result {
	b.t.Helper()
	return b.run(function, arguments, true, false)
}

// React runs a state's answer to a change in a watched state.
func (b *Bed) React(function, arguments string, test bool) oldstate.Result {
	b.t.Helper()
	return b.run(function, arguments, test, true)
}

// Converge checks that a test run finds something to change, that a real one then
// changes it, and that nothing is left for either. It returns the real run's result.
func (b *Bed) Converge(function, arguments string) oldstate.Result {
	b.t.Helper()
	if first := b.Test(function, arguments); first.Outcome != oldstate.Pending {
		b.t.Fatalf("%s found nothing to change in a test run: %s", function, first.Comment)
	}
	applied := b.Apply(function, arguments)
	if applied.Outcome != oldstate.Succeeded || applied.Changes.Len() == 0 {
		b.t.Fatalf("%s made no change: %s", function, applied.Comment)
	}
	for _, again := range []oldstate.Result{b.Test(function, arguments), b.Apply(function, arguments)} {
		if again.Outcome != oldstate.Succeeded || again.Changes.Len() != 0 {
			b.t.Fatalf("%s is not idempotent: %s", function, again.Comment)
		}
	}
	return applied
}

func (b *Bed) run(name, arguments string, test, react bool) oldstate.Result {
	b.t.Helper()
	at := slices.IndexFunc(b.functions, func(f oldstate.Function) bool { return f.Name == name })
	parsed, err := yamlvalue.Parse(arguments)
	given, isMap := parsed.(*value.Map)
	if at < 0 || !isMap {
		b.t.Fatalf("there is no %s, or its arguments are not a map: %v", name, err)
	}
	function := &b.functions[at]
	taken, findings := function.Sift(given, nil)
	if len(findings) > 0 && !findings[0].Fatal {
		b.t.Fatal(findings[0].Text)
	} else if len(findings) > 0 {
		return oldstate.Result{Outcome: oldstate.Failed, Comment: findings[0].Text}
	}

	roots := filetree.New(func() []config.FileRoot { return []config.FileRoot{{Env: "base", Dirs: []string{b.Roots}}} })
	sources := fetch.New(fileclient.New(roots.Answer, filepath.Join(b.stateDir, "files"), fileclient.CacheLimit), filepath.Join(b.stateDir, "downloads"))
	defer sources.Close()
	scope := b.Scope
	scope.Files = sources
	call := &oldstate.Call{
		Run:  &oldstate.Run{Scope: &scope, Sources: sources, Tree: b.runner.NewTree("bed"), StateDir: b.stateDir, MaxOutput: proc.DefaultMaxOutput},
		File: render.File{Env: "base", Path: "main.sls", SLS: "main"}, Test: test, RequiredFiles: b.RequiredFiles,
	}
	defer call.Tree.Close()
	var result oldstate.Result
	if call.Args, err = function.BindValues(nil, taken); err == nil {
		call.ID, call.Name = call.Text("name"), call.Text("name")
		run := function.Run
		if react {
			run = function.React
		}
		result, err = run(b.t.Context(), call)
		err = errors.Join(err, call.Finish())
	}
	if err != nil {
		result.Outcome, result.Comment = oldstate.Failed, err.Error()
	}
	return result
}
