package grains

import (
	"fmt"

	"brine/internal/value"
)

// SetExtended replaces the grains from extensions, which CheckExtended has passed.
func (s *Store) SetExtended(extended *value.Map) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.extended = extended
	s.publish()
}

// WithExtended returns what All would after SetExtended.
func (s *Store) WithExtended(extended *value.Map) *value.Map {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.mergeWith(extended, s.static, s.saved)
}

// CheckExtended says why these cannot be the grains from extensions.
func (s *Store) CheckExtended(extended *value.Map) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	core := s.mergeWith(nil, nil, nil)
	for name := range extended.All() {
		if _, found := core.Lookup(name); found {
			return fmt.Errorf("the grain %s is built in, and an extension cannot replace it: rename it, "+
				"or set it in the configuration", value.Str(name))
		}
	}
	return checkSize(s.mergeWith(extended, s.static, s.saved))
}
