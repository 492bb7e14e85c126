package state

import (
	"context"
	"errors"
	"slices"

	"brine/internal/extfile"
	"brine/internal/language/top"
	"brine/internal/value"
	"brine/minion/internal/extension"
	modules "brine/minion/internal/module"
	"brine/minion/internal/oldstate"
)

// sync installs the extensions of the entries' environments, in a test for this run alone.
// It reports whether that has changed the grains.
func (s *session) sync(ctx context.Context, entries []top.Entry) (newGrains bool, err error) {
	request := extension.Request{Kinds: extfile.Kinds(), Trial: s.test}
	for _, entry := range entries {
		if !slices.Contains(request.Envs, entry.Env) {
			request.Envs = append(request.Envs, entry.Env)
		}
	}
	if len(entries) == 0 {
		// The top file may be waiting for a grain that an extension gives.
		if envs, err := s.sources.Envs(ctx); !slices.Contains(envs, s.scope.Env) {
			return false, err
		}
		request.Envs = []string{s.scope.Env}
	}
	outcome, err := s.extensions.Sync(ctx, s.Tree, request)
	if err != nil {
		return false, err
	}
	s.synced = outcome
	if s.test {
		s.scopes.UseExtensions(s.scope, s.Call, outcome.Set)
	}
	if outcome.NewGrains == nil {
		return false, nil
	}
	*s.scope.Grains = *outcome.NewGrains.Clone()
	return true, s.reload(ctx, false, !s.test)
}

// statesFor lets a built-in state win, which a newer version may have brought since the sync.
func (m *module) statesFor(s *session) modules.States {
	set := s.synced.Set
	if set == nil {
		set = m.Extensions.Current()
	}
	all := slices.Clip(m.States())
	for _, added := range oldstate.States(set.States()) {
		if !slices.ContainsFunc(all, func(f modules.State) bool { return f.Name == added.Name }) {
			all = append(all, added)
		}
	}
	return all
}

// warnOfSync puts the faults of the sync where the run's reader sees them: with its first state.
func (s *session) warnOfSync(results *value.Map) {
	for _, first := range results.All() {
		if result, ok := first.(*value.Map); ok && len(s.synced.Faults) > 0 {
			warnings := value.TextList(s.synced.Faults)
			own, _ := result.Get("warnings")
			if list, ok := own.(*value.List); ok {
				warnings.Items = append(warnings.Items, list.Items...)
			}
			result.Set("warnings", warnings)
		}
		return
	}
}

// withSyncFaults adds to a refusal what may well be its cause.
func (s *session) withSyncFaults(err error) error {
	if texts, ok := errors.AsType[refusal](err); ok {
		return append(texts, s.synced.Faults...)
	}
	return err
}
