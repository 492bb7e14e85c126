package grains

import (
	"context"

	"brine/internal/value"
)

// BeginResolve runs Resolve in the background.
func (s *Store) BeginResolve(ctx context.Context) {
	done := make(chan struct{})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.resolving = done
	go func() {
		defer close(done)
		s.Resolve(ctx)
	}()
}

// AwaitResolve returns once the look-up of BeginResolve has ended, or ctx has.
func (s *Store) AwaitResolve(ctx context.Context) {
	s.mu.Lock()
	done := s.resolving
	s.mu.Unlock()
	if done != nil {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
}

// Late names the grains whose values came from DNS or from an extension, and so after the start.
func (s *Store) Late() (names []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	layers := []*value.Map{s.extended}
	if !s.name.settled && (s.name.fqdn != s.name.local || len(s.name.addrs) > 0) {
		layers = append(layers, s.name.grains())
	}
	for _, layer := range layers {
		for name := range layer.All() {
			_, isStatic := s.static.Lookup(name)
			if _, isSaved := s.saved.Lookup(name); !isStatic && !isSaved {
				names = append(names, value.Str(name))
			}
		}
	}
	return names
}
