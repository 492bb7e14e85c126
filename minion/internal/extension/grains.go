package extension

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"brine/internal/extfile"
	"brine/internal/value"
	"brine/minion/internal/proc"
)

// readGrains runs a grains extension, and returns a copy of e with its answer. It fails if those grains and the others'
// together exceed the size limit.
func (m *Manager) readGrains(ctx context.Context, tree *proc.Tree, e *entry, others []*entry) (*entry, error) {
	answer, err := m.ask(ctx, tree, e, "grains")
	if err != nil {
		return nil, err
	}
	parsed, err := parseOutput(answer)
	if err != nil {
		return nil, err
	}
	if _, isMap := parsed.(*value.Map); !isMap {
		return nil, errors.New("its answer to `grains` is not a JSON object")
	}
	fresh := *e
	fresh.Grains = string(value.AppendJSON(nil, parsed, -1))
	if err := m.Grains.CheckExtended(grainsOf(append(slices.Clip(others), &fresh))); err != nil {
		return nil, err
	}
	return &fresh, nil
}

// HasGrains reports whether RefreshGrains has anything to run.
func (m *Manager) HasGrains() bool { return m.Current().hasGrains() }

// RefreshGrains runs the installed grains extensions. One that fails keeps its last grains.
func (m *Manager) RefreshGrains(ctx context.Context, tree *proc.Tree) (Outcome, error) {
	if !m.HasGrains() {
		return Outcome{Set: m.Current()}, nil
	}
	release, err := m.takeTurn(ctx)
	if err != nil {
		return Outcome{}, err
	}
	defer release()
	lock, err := m.lock(ctx)
	if err != nil {
		return Outcome{}, err
	}
	defer lock.Close()
	s, last := &syncing{Manager: m}, m.load()
	entries := slices.Clone(last.entries)
	for i, e := range entries {
		if e.Kind != extfile.Grains || !e.installed() {
			continue
		}
		if fresh, err := m.readGrains(ctx, tree, e, slices.Concat(entries[:i], entries[i+1:])); err != nil {
			s.Faults = append(s.Faults, fmt.Sprintf("%s keeps its last grains: %v", e.Source, err))
		} else {
			entries[i] = fresh
		}
	}
	return s.finish(ctx, last, entries, false)
}
