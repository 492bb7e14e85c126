package state

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"brine/internal/glob"
	"brine/internal/language/sls"
	"brine/internal/state"
	"brine/internal/state/engine"
	"brine/internal/value"
	"brine/minion/internal/module"
)

// maxNesting bounds the runs that are started within a run, by module.run or a template.
const maxNesting = 8

var errNoStates = errors.New("there is no top file, or it gives this minion no SLS; " +
	"state.show_top shows what it gives")

// request is one call of a function that applies states.
type request struct {
	runArgs
	function string
	compile  func(context.Context, *session) (compiled, error)
	// alwaysTest overrides the argument test.
	alwaysTest bool
	// bareResult returns the result of the only state, in place of a map of results.
	bareResult bool
}

// enclosing is put in a run's context. A run that starts within it finds it there, and shares the outer run's lock.
type enclosing struct {
	depth int
	test  bool
}

type enclosingKey struct{}

func (m *runner) apply(ctx context.Context, call *module.Call, r request) (value.Value, error) {
	result, err := m.lockAndRun(ctx, call, r)
	if errors.Is(err, errNoStates) {
		call.Retcode = retcodeStateFailed
		return noStates(), nil
	}
	return answer(ctx, call, result, err)
}

// noStates is Salt's result for a minion that the top file leaves out.
func noStates() value.Value {
	return value.NewMap().Set("no_|-states_|-states_|-None", value.NewMap().Set("name", value.Text("No States")).
		Set("changes", value.NewMap()).Set("result", value.Bool(false)).
		Set("comment", value.Text("Nothing was run: "+errNoStates.Error())).Set("__run_num__", value.Int(0)))
}

func (m *runner) lockAndRun(ctx context.Context, call *module.Call, r request) (value.Value, error) {
	outer, _ := ctx.Value(enclosingKey{}).(enclosing)
	switch {
	case outer.depth > maxNesting:
		return nil, fmt.Errorf("state runs may be nested %d deep: see whether an SLS applies itself", maxNesting)
	case outer.depth == 0 && r.Concurrent:
		return nil, errors.New("concurrent=True is not supported, as one run goes on at a time: use queue=True")
	case outer.depth == 0:
		byDefault, _ := m.Scopes.Config().Opts().Get("state_queue")
		queue := r.Queue.Or(byDefault == value.Bool(true))
		release, err := m.lock.acquire(ctx, r.function, call.Job, queue)
		if err != nil {
			return nil, err
		}
		defer release()
	}
	var progress *engine.Progress
	if call.Live != nil {
		progress = engine.NewProgress(call.Live)
		call.Live = progress
	}
	s, err := m.open(ctx, call, r.sessionArgs, r.alwaysTest || outer.test)
	if err != nil {
		return nil, err
	}
	defer s.sources.Close()
	ctx = context.WithValue(ctx, enclosingKey{}, enclosing{outer.depth + 1, s.test})
	return m.run(ctx, s, r, progress)
}

func (m *runner) run(ctx context.Context, s *session, r request, progress *engine.Progress) (value.Value, error) {
	source, err := r.compile(ctx, s)
	if err != nil {
		return nil, err
	}
	chunks, findings := source.chunks, source.findings
	m.Scopes.Secrets.LendURLs(s.Job, lowData(chunks))
	for _, chunk := range chunks {
		if err := s.checkEnabled(chunk.FullFunction()); err != nil {
			return nil, err
		}
		if err := m.Scopes.Config().Modules.WithheldState(chunk.FullFunction()); err != nil {
			return nil, fmt.Errorf("nothing was run: the state %s is not available, since %w",
				chunk.FullFunction(), err)
		}
	}
	host := module.Host{
		Sources: s.sources, Tree: s.Tree, Live: s.Live, StateDir: m.StateDir, MaxOutput: m.MaxOutput(),
	}
	options := engine.Options{
		Library: engine.NewLibrary(s.states(), host.For), Run: &state.Run{Scope: s.scope},
		Test: s.test, FailHard: r.FailHard.Or(s.setting("failhard") != ""), Reload: s.reload, Progress: progress,
		LacksUser: func(ctx context.Context, name string) bool {
			_, err := s.Tree.LookupUser(ctx, name)
			return err != nil
		},
		Fire: func(name string, result *value.Map) error { return m.Fire(s.Job.ID, name, result) },
	}
	s.scope.Opts.Set("failhard", value.Bool(options.FailHard))
	if sls.HasFault(findings) {
		_, more := engine.Plan(chunks, options)
		return nil, s.withSyncFaults(refuse(slices.Concat(findings, more)))
	}
	report, findings := engine.Apply(ctx, chunks, options)
	if report == nil {
		return nil, s.withSyncFaults(refuse(findings))
	}
	s.warnOfSync(report.States)
	if s.Truncated += report.Truncated; report.Failed {
		s.Retcode = retcodeStateFailed
	}
	if r.bareResult {
		for _, only := range report.States.All() {
			return only, nil
		}
	}
	return report.States, nil
}

// lowData returns the arguments of the chunks and of all that they depend on, which state.sls_id runs too.
func lowData(chunks []*sls.Chunk) (lows []*value.Map) {
	seen := map[*sls.Chunk]bool{}
	var visit func(chunk *sls.Chunk)
	visit = func(chunk *sls.Chunk) {
		if seen[chunk] {
			return
		}
		seen[chunk], lows = true, append(lows, chunk.Low)
		for _, link := range chunk.Links {
			visit(link.Target)
		}
	}
	for _, chunk := range chunks {
		visit(chunk)
	}
	return lows
}

// checkEnabled honours the grain by which Salt's state.disable keeps a host from being changed.
func (s *session) checkEnabled(names ...string) error {
	disabled, _ := s.scope.Grains.Get("state_runs_disabled")
	patterns, isList := disabled.(*value.List)
	if !isList {
		return nil
	}
	for _, pattern := range patterns.Items {
		at := slices.IndexFunc(names, func(name string) bool { return glob.Match(value.Str(pattern), name) })
		if at >= 0 {
			return fmt.Errorf("%.80s is disabled by %.80q in the grain state_runs_disabled: "+
				"remove it with grains.remove",
				names[at], value.Str(pattern))
		}
	}
	return nil
}
