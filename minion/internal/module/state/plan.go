package state

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"brine/internal/language/sls"
	"brine/internal/language/top"
	"brine/internal/value"
)

var errNoMods = errors.New("mods is empty: name an SLS, or leave it out to apply what the top file gives")

func planNamedOrTop(ctx context.Context, s *session) ([]*sls.Chunk, []sls.Finding, error) {
	// An empty word, as from a shell variable that is not set, must not widen to every state.
	if s.Has("mods") {
		return planNamed(ctx, s)
	}
	return planTop(ctx, s)
}

func planNamed(ctx context.Context, s *session) ([]*sls.Chunk, []sls.Finding, error) {
	if len(s.List("mods")) == 0 {
		return nil, nil, errNoMods
	}
	if err := s.checkEnabled(s.Texts("mods")...); err != nil {
		return nil, nil, err
	}
	if value.Truthy(s.Value("sync_mods")) {
		if _, err := s.sync(ctx, s.named()); err != nil {
			return nil, nil, err
		}
	}
	return planEntries(ctx, s, s.named())
}

func planTop(ctx context.Context, s *session) ([]*sls.Chunk, []sls.Finding, error) {
	if err := s.checkEnabled("highstate"); err != nil {
		return nil, nil, err
	}
	entries, err := s.fromTop(ctx)
	if err != nil {
		return nil, nil, err
	}
	newGrains, err := s.sync(ctx, entries)
	if newGrains && err == nil {
		entries, err = s.fromTop(ctx)
	}
	if err != nil {
		return nil, nil, err
	} else if len(entries) == 0 {
		return nil, nil, errNoStates
	}
	return planEntries(ctx, s, entries)
}

func planOtherTop(ctx context.Context, s *session) ([]*sls.Chunk, []sls.Finding, error) {
	path := strings.TrimPrefix(s.Text("topfn"), "salt://")
	if path == "" {
		return nil, nil, errors.New("topfn is empty: name a top file, or use state.highstate")
	}
	s.scope.Opts.Set("state_top", value.Text(path))
	return planTop(ctx, s)
}

func planEntries(ctx context.Context, s *session, entries []top.Entry) ([]*sls.Chunk, []sls.Finding, error) {
	tree := sls.Load(ctx, s.scope, entries)
	tree.Exclude(s.List("exclude"))
	chunks := tree.Compile()
	return chunks, tree.Findings, nil
}

func planID(ctx context.Context, s *session) ([]*sls.Chunk, []sls.Finding, error) {
	chunks, findings := sls.Compile(ctx, s.scope, s.named())
	chunks = slices.DeleteFunc(chunks, func(chunk *sls.Chunk) bool { return chunk.ID != s.Text("id_") })
	if len(chunks) == 0 && len(findings) == 0 {
		return nil, nil, fmt.Errorf("there is no id %.200q in %.200q; state.show_sls shows those that there are", s.Text("id_"), strings.Join(s.Texts("mods"), ","))
	}
	return chunks, findings, nil
}

func planHigh(ctx context.Context, s *session) ([]*sls.Chunk, []sls.Finding, error) {
	return planData(ctx, s, s.Map("data"))
}

func planData(ctx context.Context, s *session, data *value.Map) ([]*sls.Chunk, []sls.Finding, error) {
	tree := sls.LoadData(ctx, s.scope, data)
	chunks := tree.Compile()
	return chunks, tree.Findings, nil
}

func planSingle(ctx context.Context, s *session) ([]*sls.Chunk, []sls.Finding, error) {
	// As an unknown argument it would be only a warning, after the change had been made.
	for key := range s.Keywords().All() {
		if strings.EqualFold(value.Str(key), "test") {
			return nil, nil, fmt.Errorf("there is no argument %q; did you mean test?", value.Str(key))
		}
	}
	return planOne(ctx, s, s.Text("fun"), s.Text("name"), s.Keywords().Set("name", value.Text(s.Text("name"))))
}

func planLow(ctx context.Context, s *session) ([]*sls.Chunk, []sls.Finding, error) {
	arguments := s.Map("data").Clone()
	take := func(key string) string {
		item, found := arguments.Get(key)
		if !found {
			return ""
		}
		arguments.Delete(value.Text(key))
		return value.Str(item)
	}
	module, function, name, id := take("state"), take("fun"), take("name"), take("__id__")
	if module == "" || function == "" || name == "" {
		return nil, nil, errors.New("low data needs state, fun and name, as in {state: pkg, fun: installed, name: vim}")
	}
	if take("__sls__"); id == "" {
		id = name
	}
	return planOne(ctx, s, module+"."+function, id, arguments.Set("name", value.Text(name)))
}

func planOne(ctx context.Context, s *session, function, id string, arguments *value.Map) ([]*sls.Chunk, []sls.Finding, error) {
	if !strings.Contains(function, ".") {
		return nil, nil, fmt.Errorf("%.80q is not a state function, which has the form pkg.installed", function)
	}
	// The id is set afterwards, as it may be a word that an SLS keeps for itself, such as include.
	chunks, findings, err := planData(ctx, s, value.NewMap().Set("single", value.NewMap().Set(function, value.NewList(arguments))))
	for _, chunk := range chunks {
		chunk.ID = id
	}
	return chunks, findings, err
}
