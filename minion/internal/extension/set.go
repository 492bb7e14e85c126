package extension

import (
	"maps"
	"slices"
	"sync"

	"brine/minion/internal/module"

	"brine/internal/extfile"
	"brine/internal/value"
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

// Set is the extensions at one moment. It implements registry.Extensions.
type Set struct {
	entries []*entry
	module  func() module.Module
}

func (m *Manager) newSet(entries []*entry) *Set {
	return &Set{entries: entries, module: sync.OnceValue(func() module.Module {
		return module.Module{
			Functions: collect(entries, extfile.Modules, m.moduleFunction),
			States:    collect(entries, extfile.States, m.stateFunction),
		}
	})}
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

// Module implements registry.Extensions.
func (s *Set) Module() module.Module { return s.module() }

// Installed returns the names of the installed extensions, by their kind.
func (s *Set) Installed() *value.Map {
	names, result := map[extfile.Kind][]string{}, value.NewMap()
	for _, e := range s.entries {
		if e.installed() {
			names[e.Kind] = append(names[e.Kind], e.Name)
			result.Set(string(e.Kind), value.TextList(names[e.Kind]))
		}
	}
	return result
}

// Lack implements registry.Extensions.
func (s *Set) Lack(name string) string {
	if e := s.find(extfile.Modules, name); e != nil && !e.installed() {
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

// grainsOf merges the grains of all extensions. Where two give the same grain, the later one wins.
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
