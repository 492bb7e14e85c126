package state

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"brine/internal/function"
	"brine/internal/language/sls"
	"brine/internal/language/top"
	"brine/internal/value"
)

var errNoMods = errors.New("mods is empty: name an SLS, or leave it out to apply what the top file gives")

// compiled is the chunks to run, and what is wrong with their files.
type compiled struct {
	chunks   []*sls.Chunk
	findings []sls.Finding
}

// treeArgs are taken by the functions that apply whole SLS files of the tree.
type treeArgs struct {
	runArgs
	Exclude  []value.Value `arg:"exclude,option" help:"SLS names or globs to leave out, or [{id: ID}]."`
	SyncMods value.Value   `arg:"sync_mods,option" help:"If set, sync all extensions first, as a highstate always does."`
}

type applyArgs struct {
	Mods function.Optional[[]string] `arg:"mods" help:"SLS names or globs, with commas between."`
	treeArgs
}

func compileNamedOrTop(ctx context.Context, s *session, args *applyArgs) (compiled, error) {
	// An empty word, as from a shell variable that is not set, must not widen to every state.
	if args.Mods.Given {
		return compileNamed(ctx, s, &slsArgs{modsArgs{args.Mods.Value}, args.treeArgs})
	}
	return compileTop(ctx, s, &args.treeArgs)
}

type testArgs struct{ applyArgs }

func (a testArgs) request() request { return request{runArgs: a.runArgs, alwaysTest: true} }

func compileTest(ctx context.Context, s *session, args *testArgs) (compiled, error) {
	return compileNamedOrTop(ctx, s, &args.applyArgs)
}

type slsArgs struct {
	modsArgs
	treeArgs
}

func compileNamed(ctx context.Context, s *session, args *slsArgs) (compiled, error) {
	if len(args.Mods) == 0 {
		return compiled{}, errNoMods
	}
	if err := s.checkEnabled(args.Mods...); err != nil {
		return compiled{}, err
	}
	if value.Truthy(args.SyncMods) {
		if _, err := s.sync(ctx, s.named(args.Mods)); err != nil {
			return compiled{}, err
		}
	}
	return compileEntries(ctx, s, s.named(args.Mods), args.Exclude)
}

func compileTop(ctx context.Context, s *session, args *treeArgs) (compiled, error) {
	if err := s.checkEnabled("highstate"); err != nil {
		return compiled{}, err
	}
	entries, err := s.fromTop(ctx)
	if err != nil {
		return compiled{}, err
	}
	newGrains, err := s.sync(ctx, entries)
	if newGrains && err == nil {
		entries, err = s.fromTop(ctx)
	}
	if err != nil {
		return compiled{}, err
	} else if len(entries) == 0 {
		return compiled{}, errNoStates
	}
	return compileEntries(ctx, s, entries, args.Exclude)
}

type topArgs struct {
	Topfn string `arg:"topfn,required" help:"The top file's path under file_roots."`
	treeArgs
}

func compileOtherTop(ctx context.Context, s *session, args *topArgs) (compiled, error) {
	path := strings.TrimPrefix(args.Topfn, "salt://")
	if path == "" {
		return compiled{}, errors.New("topfn is empty: name a top file, or use state.highstate")
	}
	s.scope.Opts.Set("state_top", value.Text(path))
	return compileTop(ctx, s, &args.treeArgs)
}

func compileEntries(ctx context.Context, s *session, entries []top.Entry, exclude []value.Value) (compiled, error) {
	tree := sls.Load(ctx, s.scope, entries)
	tree.Exclude(exclude)
	chunks := tree.Compile()
	return compiled{chunks, tree.Findings}, nil
}

type idArgs struct {
	ID string `arg:"id_,required" help:"The id of the states to run."`
	modsArgs
	runArgs
}

func compileID(ctx context.Context, s *session, args *idArgs) (compiled, error) {
	chunks, findings := sls.Compile(ctx, s.scope, s.named(args.Mods))
	chunks = slices.DeleteFunc(chunks, func(chunk *sls.Chunk) bool { return chunk.ID != args.ID })
	if len(chunks) == 0 && len(findings) == 0 {
		return compiled{}, fmt.Errorf("there is no id %.200q in %.200q; state.show_sls shows those that there are",
			args.ID, strings.Join(args.Mods, ","))
	}
	return compiled{chunks, findings}, nil
}
