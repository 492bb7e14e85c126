package extension

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"

	"brine/internal/extfile"
	"brine/internal/value"
	"brine/minion/internal/fileclient"
	"brine/minion/internal/proc"
)

// maxExtensions bounds the extensions of one sync.
const maxExtensions = 1000

// Request says what to sync.
type Request struct {
	Kinds []extfile.Kind
	// Envs has the environments to read. Of two extensions of one name, the later one's counts.
	Envs []string
	// AllGrains runs the unchanged grains extensions too.
	AllGrains bool
	// Trial is for a test run: the new extensions are returned in the Outcome, and not made the minion's.
	Trial bool
}

// Outcome is the end of a sync.
type Outcome struct {
	Set *Set
	// NewGrains has all the minion's grains if the sync has changed any, and is otherwise nil.
	NewGrains *value.Map
	// Faults says what went wrong with single extensions.
	Faults []string

	changed []*entry
	// skipped has the files that are no extensions, such as Salt's modules.
	skipped []*entry
}

// Changed returns Salt's names, such as modules.nginx, for the extensions of some kinds that the sync has changed.
func (o Outcome) Changed(kinds ...extfile.Kind) (labels []string) {
	for _, e := range o.changed {
		if slices.Contains(kinds, e.Kind) {
			labels = append(labels, e.label())
		}
	}
	return labels
}

// Skipped maps each file that is no extension to the reason.
func (o Outcome) Skipped() *value.Map {
	skipped := value.NewMap()
	for _, e := range o.skipped {
		skipped.Set(e.Source, value.Text(e.Fault))
	}
	return skipped
}

type identity struct {
	kind extfile.Kind
	name string
}

// syncing is one sync at work.
type syncing struct {
	*Manager
	Outcome
	view *fileclient.View
	tree *proc.Tree
}

// Sync installs what the file server has, and removes what it has not. An error means that nothing has changed.
func (m *Manager) Sync(ctx context.Context, tree *proc.Tree, request Request) (Outcome, error) {
	release, err := m.takeTurn(ctx)
	if err != nil {
		return Outcome{}, err
	}
	defer release()
	s := &syncing{Manager: m, view: m.Files().NewView(""), tree: tree}
	offered, err := s.list(ctx, request)
	if err != nil || len(offered)+len(m.Current().entries) == 0 {
		return Outcome{Set: m.Current()}, err
	}
	lock, err := m.lock(ctx)
	if err != nil {
		return Outcome{}, err
	}
	defer lock.Close()
	last := m.load()
	entries := slices.DeleteFunc(slices.Clone(last.entries), func(e *entry) bool {
		return slices.Contains(request.Kinds, e.Kind)
	})
	for _, id := range slices.SortedFunc(maps.Keys(offered), compareIdentities) {
		entries = append(entries,
			s.settle(ctx, id, offered[id], last.find(id.kind, id.name), request.AllGrains, entries))
	}
	slices.SortFunc(entries, func(a, b *entry) int {
		return compareIdentities(identity{a.Kind, a.Name}, identity{b.Kind, b.Name})
	})
	return s.finish(ctx, last, entries, request.Trial)
}

func compareIdentities(a, b identity) int {
	return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name))
}

func (s *syncing) finish(ctx context.Context, last *Set, entries []*entry, trial bool) (Outcome, error) {
	if ctx.Err() != nil {
		return Outcome{}, ctx.Err()
	}
	s.Set = s.newSet(entries)
	if fresh := grainsOf(entries); !value.Equal(fresh, grainsOf(s.Current().entries)) {
		s.NewGrains = s.Grains.WithExtended(fresh)
	}
	if trial {
		return s.Outcome, nil
	}
	if err := s.commit(last, s.Set); err != nil {
		return Outcome{}, err
	}
	if s.NewGrains != nil {
		s.SendGrains(ctx)
	}
	for _, fault := range s.Faults {
		s.Log.Error().Str("reason", fault).Msg("an extension has failed")
	}
	return s.Outcome, nil
}

// list takes one round trip for each environment.
func (s *syncing) list(ctx context.Context, request Request) (map[identity][]fileclient.File, error) {
	offered := map[identity][]fileclient.File{}
	for _, env := range request.Envs {
		tree, err := s.view.Tree(ctx, env, "_")
		if err != nil {
			return nil, fmt.Errorf("cannot list the extensions: %w", err)
		}
		own := map[identity][]fileclient.File{}
		for _, file := range tree {
			kind, name, ok := extfile.Parse(file.Path)
			if ok && slices.Contains(request.Kinds, kind) &&
				extfile.ForWindows(file.Path) == (runtime.GOOS == "windows") {
				own[identity{kind, name}] = append(own[identity{kind, name}], file)
			}
		}
		maps.Copy(offered, own)
	}
	if len(offered) > maxExtensions {
		return nil, fmt.Errorf("there are %d extensions, and the limit is %d", len(offered), maxExtensions)
	}
	return offered, nil
}

func isSkipped(err error) bool {
	return errors.Is(err, extfile.ErrSaltModule) || errors.Is(err, extfile.ErrNoProgram)
}

// choose picks the one program among the files of a name. It skips Salt's Python modules, so that a port can lie beside
// the original.
func (s *syncing) choose(ctx context.Context, candidates []fileclient.File) (chosen fetched, err error) {
	for _, file := range candidates {
		next, fault := fetch(ctx, s.view, file)
		switch {
		case isSkipped(fault):
			err = fault
		case fault != nil:
			return fetched{}, fault
		case chosen.source != "":
			return fetched{}, fmt.Errorf("%s and %s have the same name: remove one", chosen.source, next.source)
		default:
			chosen = next
		}
	}
	if chosen.source != "" {
		return chosen, nil
	}
	return chosen, err
}

// settle installs one extension, and returns its new entry. On a failure it keeps the last good one. others are the
// entries of this sync so far.
func (s *syncing) settle(
	ctx context.Context, id identity, candidates []fileclient.File, last *entry, allGrains bool, others []*entry,
) *entry {
	file, err := s.choose(ctx, candidates)
	var next *entry
	var changed bool
	if err == nil {
		next, changed, err = s.install(ctx, s.tree, id.kind, id.name, file, last)
	}
	if err == nil && id.kind == extfile.Grains && (changed || allGrains) {
		next, err = s.readGrains(ctx, s.tree, next, others)
	}
	source := cmp.Or(file.source, candidates[len(candidates)-1].Path)
	switch {
	case err == nil:
		if changed {
			s.changed = append(s.changed, next)
		}
		return next
	case last.installed():
		s.Faults = append(s.Faults, fmt.Sprintf("%s stays as it last worked: %v", source, err))
		return last
	}
	absent := &entry{Kind: id.kind, Name: id.name, Source: source, Fault: err.Error()}
	if !isSkipped(err) {
		s.Faults = append(s.Faults, fmt.Sprintf("%s is not installed: %v", source, err))
		return absent
	}
	if s.skipped = append(s.skipped, absent); last == nil {
		s.Log.Warn().Str("file", source).Str("reason", absent.Fault).Msg("a file is not installed as an extension")
	}
	return absent
}
