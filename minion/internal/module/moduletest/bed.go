// Package moduletest is the kit for testing a module. A Bed runs its functions and states one at a time, with a
// temporary folder for them to work in. In arguments and in what is expected, @/ stands for that folder.
package moduletest

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"brine/internal/language/render"
	shared "brine/internal/module/all"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/proc"
)

// Bed is one minion, as a module sees it.
type Bed struct {
	T *testing.T
	// Context is given to every call. It is the test's unless it is replaced.
	Context context.Context
	// Dir is the folder to work in, and Roots the one behind salt://.
	Dir, Roots string
	// Module may be replaced, by one that needs Dir.
	Module module.Module
	// Scope may be given grains and pillar. Its Host runs the module's functions.
	Scope render.Scope
	// RequiredFiles and Triggers are given to every state.
	RequiredFiles []state.RequiredFile
	Triggers      []string
	// Tree has the processes of every call.
	Tree     *proc.Tree
	StateDir string

	// run is set while the states share one.
	run *state.Run
}

// New returns a bed for the functions and states of some modules.
func New(t *testing.T, modules ...module.Module) *Bed {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	b := &Bed{T: t, Context: t.Context(), Dir: dir, Roots: t.TempDir(), StateDir: t.TempDir()}
	for _, each := range modules {
		b.Module.Functions = append(b.Module.Functions, each.Functions...)
		b.Module.States = append(b.Module.States, each.States...)
	}
	b.Scope = render.Scope{
		ID: "bed", Env: "base", Grains: value.NewMap(), Pillar: value.NewMap(), Opts: value.NewMap(),
		Host: functions{b}, Functions: shared.Functions, Log: zerolog.Nop(),
	}
	b.Tree = proc.NewRunner(proc.Options{KillGrace: time.Second, Log: zerolog.Nop()}).NewTree("bed")
	t.Cleanup(b.Tree.Close)
	return b
}

// Expand replaces each @/ with the bed's folder.
func (b *Bed) Expand(text string) string {
	return strings.ReplaceAll(text, "@/", filepath.ToSlash(b.Dir)+"/")
}

// Answer is how a function ended.
type Answer struct {
	Value value.Value
	Err   error
	// Call has the return code, and what else the function reports.
	*module.Call
}

// Call runs a function with an operator's words.
func (b *Bed) Call(name string, words ...string) Answer {
	b.T.Helper()
	called := b.Module.Functions.Find(name)
	if called == nil {
		b.T.Fatalf("there is no function %s", name)
	}
	expanded := make([]string, len(words))
	for i, word := range words {
		expanded[i] = b.Expand(word)
	}
	answer := Answer{Call: &module.Call{Tree: b.Tree}}
	args, err := called.Bind(expanded)
	if answer.Err = err; err == nil {
		answer.Value, answer.Err = called.Run(b.Context, answer.Call, args)
	}
	return answer
}

// Returns checks a function's result, in Python's notation.
func (b *Bed) Returns(want, name string, words ...string) {
	b.T.Helper()
	if got := b.Call(name, words...); got.Err != nil || value.Repr(got.Value) != b.Expand(want) {
		b.T.Errorf("%s %q returned %s and %v, want %s", name, words, value.Repr(got.Value), got.Err, b.Expand(want))
	}
}

// Refuses checks that a function fails with an error that has this text.
func (b *Bed) Refuses(text, name string, words ...string) {
	b.T.Helper()
	if got := b.Call(name, words...); got.Err == nil || !strings.Contains(got.Err.Error(), b.Expand(text)) {
		b.T.Errorf("%s %q returned %s and %v, want an error with %q", name, words, value.Repr(got.Value), got.Err, text)
	}
}

// functions lets states and templates call the module's functions. It implements render.Host.
type functions struct{ bed *Bed }

func (f functions) Has(name string) bool { return f.bed.Module.Functions.Find(name) != nil }

func (f functions) Call(ctx context.Context, name string, positional []value.Value, keywords *value.Map) (value.Value, int, error) {
	called, call := f.bed.Module.Functions.Find(name), &module.Call{Tree: f.bed.Tree, Indirect: true}
	args, err := called.BindValues(positional, keywords)
	if err != nil {
		return nil, 1, err
	}
	result, err := called.Run(ctx, call, args)
	return result, call.Retcode, err
}
