// Package lookup has what the modules grains, pillar, config and match share: the arguments that
// name a value by its path, and the picking of an entry that their filter_by functions do.
package lookup

import (
	"brine/internal/function"
	"brine/internal/language/render"
	"brine/internal/value"
)

// Options say how to follow a path, and what to answer if it leads nowhere.
type Options struct {
	Default   function.Optional[value.Value] `arg:"default" default:"''" help:"The answer for a key that is not there."`
	Delimiter string                         `arg:"delimiter" default:":" help:"What separates the steps of a path."`
}

// Get returns the value at a path, or the default.
func (o Options) Get(data *value.Map, path string) value.Value {
	if item, found := value.Traverse(data, path, o.Delimiter); found {
		return item
	}
	return o.Default.Value
}

// Each returns a map of each path to what Get gives for it.
func (o Options) Each(data *value.Map, paths []string) *value.Map {
	chosen := value.NewMap()
	for _, path := range paths {
		chosen.Put(value.TextOrBytes(path), o.Get(data, path))
	}
	return chosen
}

// Keys returns the keys of a map, in its order.
func Keys(m *value.Map) *value.List {
	keys := value.NewList()
	for key := range m.All() {
		keys.Items = append(keys.Items, key)
	}
	return keys
}

// ShallowCopy returns a new map with the same keys and values.
func ShallowCopy(m *value.Map) *value.Map {
	copied := value.NewMap()
	for key, item := range m.All() {
		copied.Put(key, item)
	}
	return copied
}

// Entry returns the value under a key, or None.
func Entry(entries *value.Map, key value.Value) value.Value {
	if value.IsScalar(key) {
		if item, found := entries.Lookup(key); found {
			return item
		}
	}
	return value.None{}
}

// Flag reports whether a setting of the scope is true.
func Flag(s *render.Scope, name string) bool {
	setting, _ := s.Opts.Get(name)
	return value.Truthy(setting)
}
