package extension

import (
	"maps"
	"slices"
	"sync"

	"brine/internal/extfile"
	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/registry"
)

// entry is one version of an extension. It does not change once it is in a Set.
type entry struct {
	Kind extfile.Kind `json:"kind"`
	Name string       `json:"name"`
	// Source is its path on the file server, and Hash its SHA-256.
	Source string `json:"source"`
	Hash   string `json:"hash,omitempty"`
	// Described and Grains are its last good answers.
	Described string `json:"described,omitempty"`
	Grains    string `json:"grains,omitempty"`
	// Fault, if there is no Hash, says why it is not installed.
	Fault string `json:"fault,omitempty"`

	description *description
}

func (e *entry) installed() bool { return e != nil && e.Hash != "" }

// label is Salt's name for it in the result of a sync.
func (e *entry) label() string { return string(e.Kind) + "." + e.Name }

// Set is the extensions at one time. It implements registry.Extensions.
type Set struct {
	entries   []*entry
	functions func() []registry.Function
	// States returns the state functions.
	States func() []oldstate.Function
}

func (m *Manager) newSet(entries []*entry) *Set {
	return &Set{
		entries:   entries,
		functions: sync.OnceValue(func() []registry.Function { return collect(entries, extfile.Modules, m.moduleFunction) }),
		States:    sync.OnceValue(func() []oldstate.Function { return collect(entries, extfile.States, m.stateFunction) }),
	}
}

func collect[F any](entries []*entry, kind extfile.Kind, build func(*entry, string) F) (functions []F) {
	for _, e := range entries {
		if e.Kind != kind || !e.installed() {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(e.description.Functions)) {
			functions = append(functions, build(e, name))
		}
	}
	return functions
}

// Functions implements registry.Extensions.
func (s *Set) Functions() []registry.Function { return s.functions() }

// Lack implements registry.Extensions.
func (s *Set) Lack(module string) string {
	if e := s.find(extfile.Modules, module); e != nil && !e.installed() {
		return e.Source + " is not installed: " + e.Fault
	}
	return ""
}

func (s *Set) find(kind extfile.Kind, name string) *entry {
	if at := slices.IndexFunc(s.entries, func(e *entry) bool { return e.Kind == kind && e.Name == name }); at >= 0 {
		return s.entries[at]
	}
	return nil
}

func (s *Set) hasGrains() bool {
	return slices.ContainsFunc(s.entries, func(e *entry) bool { return e.Kind == extfile.Grains && e.installed() })
}

// grainsOf lets the later of two extensions win.
func grainsOf(entries []*entry) *value.Map {
	all := value.NewMap()
	for _, e := range entries {
		if e.Grains == "" {
			continue
		}
		parsed, _ := value.ParseJSON([]byte(e.Grains))
		own, _ := parsed.(*value.Map)
		for name, grain := range own.All() {
			all.Put(name, grain)
		}
	}
	return all
}
