// Package pillar renders a minion's pillar from pillar_roots. The master uses it,
// and so does a minion that runs without a master.
//
// Call Open for a Tree, and Tree.Render for each minion. The result is a whole pillar
// or an error, never a part. An error may quote secrets: pass it through Summary for
// a minion, and through WithoutValues for a log.
package pillar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"brine/internal/config"
	"brine/internal/language/jinja"
	"brine/internal/language/render"
	"brine/internal/language/top"
	shared "brine/internal/module/all"
	"brine/internal/target"
	"brine/internal/value"
	"brine/proto"
)

const (
	// timeLimit limits the rendering of one pillar.
	timeLimit = 30 * time.Second
	// maxYAMLMarks limits the memory for parsing one file, into which a template may have put a minion's grains.
	maxYAMLMarks = 250_000
)

// Options say what pillars are made from. The package does not modify them.
type Options struct {
	Settings   *config.States
	Opts       *value.Map
	Nodegroups map[string]value.Value
	// Base, if set, is the data that the files are merged over. Templates see it as the variable pillar.
	Base *value.Map
	// Host is nil on the master.
	Host  render.Host
	Cache *render.Cache
	Log   zerolog.Logger
}

// Tree renders pillars from one snapshot of the files: it reads each file once and caches it, up to a
// limit. Open a new one to see changes. It is safe for any number of goroutines.
type Tree struct {
	Options
	files *view
	// tables and documents cache the parsed top files and SLS files that have no Jinja.
	tables, documents sync.Map
}

// Open returns a tree. Files are read when they are first needed.
func Open(options Options) *Tree {
	return &Tree{Options: options, files: newView(options.Settings.PillarRoots)}
}

// Minion describes the minion that a pillar is rendered for.
type Minion struct {
	ID string
	// Grains is not modified. The grain id is always replaced with ID.
	Grains *value.Map
	// Claims, if set, has the grains that the minion reports, while Grains has the approved ones.
	// A rendering that reads where the two differ ends with a *HeldError.
	Claims *value.Map
	// SaltEnv and PillarEnv are "" unless the minion or its job has chosen one.
	SaltEnv, PillarEnv string
}

// Render returns a minion's pillar as a packed map. The error may quote any file: see Summary.
func (t *Tree) Render(ctx context.Context, minion Minion) ([]byte, error) {
	var reads unapprovedReads
	packed, err := t.render(ctx, minion, &reads)
	if held := reads.held(minion.ID); held != nil {
		return nil, held
	}
	return packed, err
}

func (t *Tree) render(ctx context.Context, minion Minion, reads *unapprovedReads) ([]byte, error) {
	ctx, cancel := withTimeLimit(ctx)
	defer cancel()
	scope, entries, err := t.match(ctx, minion, reads)
	if err != nil {
		return nil, withCause(ctx, err)
	}
	b := &builder{Tree: t, scope: scope, own: map[fileKey]*value.Map{}, open: map[fileKey]bool{}}
	pillar, err := b.build(ctx, entries)
	if err != nil {
		return nil, withCause(ctx, err)
	}
	packed, err := value.Pack(pillar)
	if err != nil || len(packed) > proto.MaxPillar {
		return nil, errTooLarge()
	}
	return packed, nil
}

// Top returns what the top files give to a minion.
func (t *Tree) Top(ctx context.Context, minion Minion) ([]top.Entry, error) {
	ctx, cancel := withTimeLimit(ctx)
	defer cancel()
	var reads unapprovedReads
	_, entries, err := t.match(ctx, minion, &reads)
	if held := reads.held(minion.ID); held != nil {
		return nil, held
	}
	return entries, withCause(ctx, err)
}

func withTimeLimit(ctx context.Context) (context.Context, context.CancelFunc) {
	// All the files of a pillar share one budget of work and memory.
	ctx = jinja.WithBudget(ctx)
	return context.WithTimeoutCause(ctx, timeLimit, safeError(fmt.Sprintf("it takes more than %v", timeLimit)))
}

// withCause replaces the error of a template that was stopped with the reason, such as the time limit.
func withCause(ctx context.Context, err error) error {
	if fault, ok := errors.AsType[*render.Error](err); ok && ctx.Err() != nil {
		return &render.Error{Place: fault.Place, Cause: context.Cause(ctx)}
	}
	return err
}

func (t *Tree) match(ctx context.Context, minion Minion, reads *unapprovedReads) (*render.Scope, []top.Entry, error) {
	if obstacle := t.Settings.PillarObstacle; obstacle != "" {
		return nil, nil, safeError("the configuration has " + obstacle +
			", which is not supported and without which the pillar would be wrong: " +
			"put the data in plain files under pillar_roots, and remove it")
	}
	only := minion.PillarEnv
	if only == "" && t.Settings.PillarEnvFromSaltEnv {
		only = minion.SaltEnv
	}
	only = cmp.Or(only, t.Settings.PillarEnv)
	envs := config.Envs(t.Settings.PillarRoots)
	switch {
	case only != "" && !slices.Contains(envs, only):
		return nil, nil, safeError(fmt.Sprintf("pillar_roots has no environment %.100q: check pillarenv", only))
	case only != "":
		envs = []string{only}
	case t.Settings.PillarMerging == "none":
		envs = []string{cmp.Or(minion.SaltEnv, "base")}
	}
	scope := t.newScope(minion, only)
	if minion.Claims != nil {
		reads.watch(scope.Grains, minion.Claims.Clone().Set("id", value.Text(minion.ID)), nil)
	}
	table, err := t.table(ctx, scope, envs, only)
	if err != nil {
		return nil, nil, err
	}
	entries, err := table.Match(target.Minion{ID: minion.ID, Grains: scope.Grains})
	return scope, entries, err
}

func (t *Tree) newScope(minion Minion, pillarEnv string) *render.Scope {
	id := value.Text(minion.ID)
	scope := &render.Scope{
		ID: minion.ID, Grains: clone(minion.Grains).Set("id", id), Pillar: clone(t.Base),
		Opts: clone(t.Opts).Set("id", id).Set("saltenv", OrNone(minion.SaltEnv)).Set("pillarenv", OrNone(pillarEnv)),
		Env:  cmp.Or(pillarEnv, "base"), Nodegroups: t.Nodegroups, Files: t.files, Host: t.Host,
		Cache: t.Cache, Log: t.Log, MaxYAMLMarks: maxYAMLMarks, Functions: shared.Functions,
	}
	return scope.DistrustMinion()
}

// OrNone returns an environment's name as a value for opts, in which an empty name is None.
func OrNone(env string) value.Value {
	if env == "" {
		return value.None{}
	}
	return value.TextOrBytes(env)
}

func clone(m *value.Map) *value.Map { return cmp.Or(m, value.NewMap()).Clone() }

// watched is a view that records whether any file read through it has Jinja.
type watched struct {
	*view
	dynamic bool
}

func (w *watched) Read(ctx context.Context, env, path string) ([]byte, error) {
	content, err := w.view.Read(ctx, env, path)
	w.dynamic = w.dynamic || err == nil && !w.isStatic(env, path)
	return content, err
}

func (t *Tree) table(ctx context.Context, scope *render.Scope, envs []string, only string) (*top.Table, error) {
	key := fmt.Sprintf("%q %q", envs, only)
	if table, known := t.tables.Load(key); known {
		return table.(*top.Table), nil
	}
	files := &watched{view: t.files}
	scope.Files = files
	defer func() { scope.Files = t.files }()
	name, _ := t.Opts.Get("state_top")
	table, err := top.ReadPillar(ctx, scope, value.Str(name), envs, only, variables(nil))
	if err == nil && !files.dynamic {
		t.tables.Store(key, table)
	}
	return table, err
}
