// Package extension installs the executables of _modules, _states and _grains, and
// runs them as functions, states and grains. docs/reference/extensions.md has their contract.
package extension

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/rs/zerolog"

	"brine/internal/extfile"
	"brine/internal/platform/atomicfile"
	"brine/internal/platform/statedir"
	"brine/minion/internal/fileclient"
	"brine/minion/internal/grains"
	"brine/minion/internal/scope"
)

// Patience is the usual Options.Patience.
const Patience = 20 * time.Second

const (
	indexFile   = "index.json"
	indexFormat = 1
	lockRetry   = 20 * time.Millisecond
	// retention is how long a replaced program stays on disk, since a run that began with it may still need it.
	retention = 24 * time.Hour
)

// Options are what extensions need from the minion.
type Options struct {
	ID string
	// Dir, directly in the state folder, is made when the first extension is installed.
	Dir    string
	Files  func() *fileclient.Client
	Scopes *scope.Opener
	Grains *grains.Store
	// SendGrains tells the master of new grains.
	SendGrains func(context.Context)
	// IsBuiltIn reports whether the minion has a function, or a state, of its own by a name.
	IsBuiltIn func(kind extfile.Kind, name string) bool
	MaxOutput func() int64
	// Patience bounds `describe` and `grains`.
	Patience time.Duration
	Log      zerolog.Logger
}

// Manager is safe for any number of goroutines.
type Manager struct {
	Options
	current atomic.Pointer[Set]
	// turn is held by whoever changes the set.
	turn chan struct{}
}

type index struct {
	Format     int      `json:"format"`
	Extensions []*entry `json:"extensions"`
}

// Open loads the extensions and grains of the last sync. It runs nothing.
func Open(options Options) *Manager {
	m := &Manager{Options: options, turn: make(chan struct{}, 1)}
	m.adopt(m.load())
	return m
}

// Current returns the installed extensions.
func (m *Manager) Current() *Set { return m.current.Load() }

// noExtensions is shared, since most minions have none.
var noExtensions = sync.OnceValue(func() *Set { return new(Manager).newSet(nil) })

func (m *Manager) load() *Set {
	entries, err := readIndex(filepath.Join(m.Dir, indexFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		m.Log.Error().Err(err).Str("folder", m.Dir).
			Msg("cannot read the list of extensions: saltutil.sync_all installs them again")
	}
	if len(entries) == 0 {
		return noExtensions()
	}
	return m.newSet(entries)
}

func readIndex(file string) ([]*entry, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var saved index
	if err := json.Unmarshal(data, &saved); err != nil {
		return nil, err
	}
	if saved.Format != indexFormat {
		return nil, fmt.Errorf("it has the format %d, and this version reads %d", saved.Format, indexFormat)
	}
	for _, e := range saved.Extensions {
		if e == nil {
			return nil, errors.New("it has an empty entry")
		}
		if !e.installed() {
			continue
		}
		if e.description, err = parseDescription(e.Kind, []byte(e.Described)); err != nil {
			return nil, err
		}
	}
	return saved.Extensions, nil
}

func (m *Manager) adopt(next *Set) {
	if last := m.current.Swap(next); next.hasGrains() || last != nil && last.hasGrains() {
		m.Grains.SetExtended(grainsOf(next.entries))
	}
}

// commit makes next the installed set, in one step.
func (m *Manager) commit(last, next *Set) error {
	data, err := json.Marshal(index{indexFormat, next.entries})
	if err != nil {
		return err
	}
	if old, _ := json.Marshal(index{indexFormat, last.entries}); string(old) != string(data) {
		m.touch(last)
		if err := atomicfile.Write(filepath.Join(m.Dir, indexFile), data, 0o600); err != nil {
			return fmt.Errorf("no extension was changed: %w", err)
		}
	}
	m.adopt(next)
	m.sweep(next)
	return nil
}

// touch restarts the retention period of a set's programs.
func (m *Manager) touch(set *Set) {
	for _, e := range set.entries {
		if e.installed() {
			_ = os.Chtimes(filepath.Join(m.Dir, e.Hash), time.Time{}, time.Now())
		}
	}
}

// sweep deletes the programs that are unused and past their retention. What it cannot delete waits for the next sweep.
func (m *Manager) sweep(set *Set) {
	used := map[string]bool{}
	for _, e := range set.entries {
		used[e.Hash] = true
	}
	found, _ := os.ReadDir(m.Dir)
	for _, each := range found {
		if info, err := each.Info(); err == nil && info.IsDir() && !used[each.Name()] &&
			time.Since(info.ModTime()) > retention {
			_ = os.RemoveAll(filepath.Join(m.Dir, each.Name()))
		}
	}
}

// programPath keeps the suffix, by which Windows knows how to run a file.
func (m *Manager) programPath(e *entry) string {
	return filepath.Join(m.Dir, e.Hash, path.Base(e.Source))
}

func (m *Manager) takeTurn(ctx context.Context) (release func(), err error) {
	select {
	case m.turn <- struct{}{}:
		return func() { <-m.turn }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// lock keeps out other processes, as several local calls share a folder.
func (m *Manager) lock(ctx context.Context) (*flock.Flock, error) {
	if err := statedir.Create(filepath.Dir(m.Dir)); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(m.Dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(m.Dir, "lock"), flock.SetPermissions(0o600))
	_, err := lock.TryLockContext(ctx, lockRetry)
	return lock, err
}
