// Package grains holds the facts that a minion states about itself.
//
// They come in four layers, each of which hides the grains of the same name in
// the one before: those of extensions, core grains read from the host, static
// grains from the configuration, and grains set at run time, which are kept in a file.
package grains

import (
	"fmt"
	"net"
	"sync"
	"sync/atomic"

	"brine/internal/value"
)

// MaxSize bounds all grains together, in bytes as they are sent to the master.
const MaxSize = 1 << 20

// Options configures a Store.
type Options struct {
	// ID, Master and Version become the grains id, master and brineversion.
	ID, Master, Version string
	// Static holds the grains from the configuration. It may be nil.
	Static *value.Map
	// File keeps the grains that are set at run time.
	File string
	// Resolver answers Resolve. It defaults to the system's.
	Resolver Resolver
}

// Store holds a minion's grains. It is safe for concurrent use.
type Store struct {
	id, master, version string
	file                string
	resolver            Resolver
	probe               func() machine
	changed             chan struct{}
	// all is read without the lock, so that a slow disk never delays a reader.
	all atomic.Pointer[value.Map]

	mu       sync.Mutex
	core     *value.Map
	name     hostName
	static   *value.Map
	saved    *value.Map
	extended *value.Map
	// resolving is closed when the look-up of BeginResolve ends. It is nil if there was none.
	resolving chan struct{}
}

// Open collects the core grains and reads those that were set at run time. It
// starts no process and asks no DNS server.
func Open(options Options) (*Store, error) { return open(options, thisMachine) }

func open(options Options, probe func() machine) (*Store, error) {
	saved, err := readSaved(options.File)
	if err != nil {
		return nil, err
	}
	s := &Store{
		id: options.ID, master: options.Master, version: options.Version,
		file: options.File, resolver: options.Resolver, probe: probe,
		changed: make(chan struct{}, 1),
		static:  options.Static.Clone(), saved: saved,
	}
	if s.resolver == nil {
		s.resolver = net.DefaultResolver
	}
	s.collect()
	// Grains set at run time are left out of the check, since only a running
	// minion can be told to delete them.
	if err := checkSize(s.merge(s.static, nil)); err != nil {
		return nil, fmt.Errorf("static grains: %w", err)
	}
	s.all.Store(s.merge(s.static, s.saved))
	return s, nil
}

// All returns the grains as they are now. The store never changes the map
// afterwards, and the caller must not either.
func (s *Store) All() *value.Map { return s.all.Load() }

// Changed receives after the content of All has changed. Changes that follow
// each other quickly may share one signal.
func (s *Store) Changed() <-chan struct{} { return s.changed }

// Refresh collects the core grains again.
func (s *Store) Refresh() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.collect()
	s.publish()
}

// SetStatic replaces the grains from the configuration. It takes them at any
// size; CheckStatic tells beforehand whether they fit.
func (s *Store) SetStatic(static *value.Map) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.static = static.Clone()
	s.publish()
}

// CheckStatic returns an error if the grains would exceed MaxSize with these
// static ones.
func (s *Store) CheckStatic(static *value.Map) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return checkSize(s.merge(static, s.saved))
}

func (s *Store) collect() {
	host := s.probe()
	s.core = coreGrains(host)
	// The answer from DNS is kept until the host's local name changes.
	if name := localName(host); name.settled || s.name.settled || name.local != s.name.local {
		s.name = name
	}
}

func (s *Store) merge(static, saved *value.Map) *value.Map {
	return s.mergeWith(s.extended, static, saved)
}

func (s *Store) mergeWith(extended, static, saved *value.Map) *value.Map {
	all := value.NewMap().Set("id", value.TextOrBytes(s.id))
	setText(all, "master", s.master)
	setText(all, "brineversion", s.version)
	for _, layer := range []*value.Map{extended, s.core, s.name.grains(), static, saved} {
		for key, item := range layer.All() {
			if key != value.Text("id") {
				all.Put(key, item)
			}
		}
	}
	return all
}

func (s *Store) publish() {
	all := s.merge(s.static, s.saved)
	if value.Equal(all, s.All()) {
		return
	}
	s.all.Store(all)
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

func checkSize(all *value.Map) error {
	// The extra list adds the level of nesting that the file and a job's result add, so that accepted grains are never
	// too deep to read back.
	packed, err := value.Pack(value.NewList(all))
	if err != nil {
		return err
	}
	if len(packed) > MaxSize {
		return fmt.Errorf("the grains would take %d bytes and the limit is %d: remove some, "+
			"or keep large data in a file",
			len(packed), MaxSize)
	}
	return nil
}
