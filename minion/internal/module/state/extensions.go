package state

import (
	"context"
	"errors"
	"slices"

	"brine/internal/extfile"
	"brine/internal/language/top"
	"brine/internal/value"
	"brine/minion/internal/extension"
	"brine/minion/internal/module"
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

// states returns the states that the run can use, with the extensions that it has synced.
func (s *session) states() module.States {
	if s.synced.Set != nil {
		return s.scopes.Functions.With(s.synced.Set).States()
	}
	return s.scopes.Functions.States()
}

// warnOfSync adds the faults of the sync to the warnings of the run's first state, where a reader will see them.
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

// withSyncFaults adds the faults of the sync to a refusal, since they may well be its cause.
func (s *session) withSyncFaults(err error) error {
	if texts, ok := errors.AsType[refusal](err); ok {
		return append(texts, s.synced.Faults...)
	}
	return err
}
