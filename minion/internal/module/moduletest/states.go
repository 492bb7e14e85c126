package moduletest

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"brine/internal/config"
	"brine/internal/filetree"
	"brine/internal/language/render"
	"brine/internal/language/sls"
	"brine/internal/language/yamlvalue"
	"brine/internal/state"
	"brine/internal/state/engine"
	"brine/internal/value"
	"brine/minion/internal/fetch"
	"brine/minion/internal/fileclient"
	"brine/minion/internal/module"
	"brine/minion/internal/proc"
)

// Apply runs a state whose arguments are a YAML map. Arguments that would keep a run from starting fail it.
func (b *Bed) Apply(name, arguments string) state.Result {
	b.T.Helper()
	return b.perform(name, arguments, false, false)
}

// Test is Apply with test=True.
func (b *Bed) Test(name, arguments string) state.Result {
	b.T.Helper()
	return b.perform(name, arguments, true, false)
}

// React runs a state's answer to a change in a watched state.
func (b *Bed) React(name, arguments string, test bool) state.Result {
	b.T.Helper()
	return b.perform(name, arguments, test, true)
}

// Converge checks that a test run finds something to change, that a real one then
// changes it, and that nothing is left for either. It returns the real run's result.
func (b *Bed) Converge(name, arguments string) state.Result {
	b.T.Helper()
	if first := b.Test(name, arguments); first.Outcome != state.Pending {
		b.T.Fatalf("%s found nothing to change in a test run: %s", name, first.Comment)
	}
	applied := b.Apply(name, arguments)
	if applied.Outcome != state.Succeeded || applied.Changes.Len() == 0 {
		b.T.Fatalf("%s made no change: %s", name, applied.Comment)
	}
	for _, again := range []state.Result{b.Test(name, arguments), b.Apply(name, arguments)} {
		if again.Outcome != state.Succeeded || again.Changes.Len() != 0 {
			b.T.Fatalf("%s is not idempotent: %s", name, again.Comment)
		}
	}
	return applied
}

// OneRun makes the states that follow part of the same run. Otherwise each has its own.
func (b *Bed) OneRun() {
	run := &state.Run{}
	b.run = run
	b.T.Cleanup(func() { Must(b.T, run.Finish()) })
}

func (b *Bed) perform(name, arguments string, test, react bool) state.Result {
	b.T.Helper()
	at := slices.IndexFunc(b.Module.States, func(each module.State) bool { return each.Name == name })
	parsed, err := yamlvalue.Parse(b.Expand(arguments))
	given, isMap := parsed.(*value.Map)
	if at < 0 || !isMap {
		b.T.Fatalf("there is no %s, or its arguments are not a map: %v", name, err)
	}
	declared := &b.Module.States[at]
	taken, findings := declared.Sift(given, nil)
	if len(findings) > 0 && !findings[0].Fatal {
		b.T.Fatal(findings[0].Text)
	} else if len(findings) > 0 {
		return state.Result{Outcome: state.Failed, Comment: findings[0].Text}
	}
	args, err := sls.Bind(&declared.Spec, taken)
	if err != nil {
		return state.Result{Outcome: state.Failed, Comment: err.Error()}
	}
	planner := declared.Plan
	if react {
		planner = declared.React
	}
	id, _ := taken.Get("name")
	host := b.host(value.AsText(id))
	defer host.Sources.Close()
	result := engine.Perform(b.Context, host.Turn, test, func(ctx context.Context) (state.Plan, error) {
		return planner(ctx, host, args)
	})
	if b.run == nil {
		Must(b.T, host.Finish())
	}
	return result
}

// Sources returns what finds files as a run does, with Roots behind salt://. The caller closes it.
func (b *Bed) Sources() *fetch.Sources {
	roots := filetree.New(func() []config.FileRoot { return []config.FileRoot{{Env: "base", Dirs: []string{b.Roots}}} })
	client := fileclient.New(roots.Answer, filepath.Join(b.StateDir, "files"), fileclient.CacheLimit)
	return fetch.New(client, filepath.Join(b.StateDir, "downloads"))
}

func (b *Bed) host(id string) *module.Host {
	sources, scope, run := b.Sources(), b.Scope, cmp.Or(b.run, &state.Run{})
	scope.Files, run.Scope = sources, &scope
	turn := &state.Turn{
		Run: run, ID: id, File: render.File{Env: "base", Path: "main.sls", SLS: "main"},
		RequiredFiles: b.RequiredFiles, Triggers: b.Triggers,
	}
	return &module.Host{Turn: turn, Sources: sources, Tree: b.Tree, StateDir: b.StateDir, MaxOutput: proc.DefaultMaxOutput}
}

// Gives checks that a state succeeded with these changes, in Python's notation.
func (b *Bed) Gives(result state.Result, changes string) {
	b.T.Helper()
	b.check(result, state.Succeeded, changes)
}

// Predicts checks that a test run found these changes to make.
func (b *Bed) Predicts(result state.Result, changes string) {
	b.T.Helper()
	b.check(result, state.Pending, changes)
}

func (b *Bed) check(result state.Result, outcome state.Outcome, changes string) {
	b.T.Helper()
	got, want := value.Repr(cmp.Or(result.Changes, value.NewMap())), b.Expand(changes)
	if result.Outcome != outcome || got != want {
		b.T.Errorf("got the outcome %d, want %d: %s\n got %s\nwant %s", result.Outcome, outcome, result.Comment, got, want)
	}
}

// Pends checks that a test run found something to change.
func (b *Bed) Pends(result state.Result) {
	b.T.Helper()
	if result.Outcome != state.Pending {
		b.T.Errorf("got the outcome %d, want a pending change: %s", result.Outcome, result.Comment)
	}
}

// Fails checks that a state failed with a comment that has this text.
func (b *Bed) Fails(result state.Result, text string) {
	b.T.Helper()
	if result.Outcome != state.Failed || !strings.Contains(result.Comment, b.Expand(text)) {
		b.T.Errorf("got the outcome %d and %q, want a failure with %q", result.Outcome, result.Comment, text)
	}
}

// Warns checks that a warning has this text.
func (b *Bed) Warns(result state.Result, text string) {
	b.T.Helper()
	if !strings.Contains(strings.Join(result.Warnings, "\n"), b.Expand(text)) {
		b.T.Errorf("got the warnings %q (%s), want %q", result.Warnings, result.Comment, text)
	}
}
