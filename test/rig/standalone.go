package rig

import (
	"fmt"
	"os"
	"slices"
	"sync"
)

// Standalone is a T for programs that are not tests. Call Close at the end.
type Standalone struct {
	mu       sync.Mutex
	cleanups []func()
	failed   bool
}

// Helper does nothing.
func (*Standalone) Helper() {}

// Logf prints a line on stderr.
func (*Standalone) Logf(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

// Fatalf cleans up and exits.
func (s *Standalone) Fatalf(format string, args ...any) {
	s.Logf(format, args...)
	s.mu.Lock()
	s.failed = true
	s.mu.Unlock()
	s.Close()
	os.Exit(1)
}

// Failed reports whether Fatalf has been called.
func (s *Standalone) Failed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failed
}

// Cleanup adds to what Close does.
func (s *Standalone) Cleanup(cleanup func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, cleanup)
}

// TempDir returns a new folder, which Close removes.
func (s *Standalone) TempDir() string {
	dir, err := os.MkdirTemp("", "brine-")
	if err != nil {
		s.Fatalf("%v", err)
	}
	s.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// Close runs the clean-ups, last first.
func (s *Standalone) Close() {
	for {
		s.mu.Lock()
		last := len(s.cleanups) - 1
		if last < 0 {
			s.mu.Unlock()
			return
		}
		cleanup := s.cleanups[last]
		s.cleanups = slices.Delete(s.cleanups, last, last+1)
		s.mu.Unlock()
		cleanup()
	}
}
