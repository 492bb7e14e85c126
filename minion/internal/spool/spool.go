// Package spool keeps a minion's events on disk, one to a file, until the master has published them. Add stores an
// event, and after Start they are sent in order.
package spool

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/rs/zerolog"

	"brine/internal/platform/atomicfile"
	"brine/proto"
)

const (
	maxEvents = 2000
	maxBytes  = 32 << 20

	// format is the first byte of a file. A proto.Event follows.
	format = 1
	suffix = ".event"
)

// Spool is safe for any number of goroutines.
type Spool struct {
	dir     string
	log     zerolog.Logger
	running sync.WaitGroup

	mu sync.Mutex
	// run is set between Start and Wait, and sending while a goroutine is in it.
	run     func()
	sending bool
	// loaded is set once the folder has been read.
	loaded  bool
	waiting []entry
	bytes   int64
	last    uint64
}

type entry struct {
	number uint64
	size   int64
}

// New returns the spool in a folder, which is made with the first event.
func New(dir string, log zerolog.Logger) *Spool {
	return &Spool{dir: dir, log: log}
}

func (s *Spool) path(number uint64) string {
	return filepath.Join(s.dir, fmt.Sprintf("%020d%s", number, suffix))
}

// load reads the folder on first use. The caller holds the lock.
func (s *Spool) load() error {
	if s.loaded {
		return nil
	}
	files, err := os.ReadDir(s.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	s.waiting, s.bytes = nil, 0
	for _, file := range files {
		digits, isEvent := strings.CutSuffix(file.Name(), suffix)
		number, err := strconv.ParseUint(digits, 10, 64)
		if !isEvent || err != nil {
			continue
		}
		info, err := file.Info()
		if err != nil {
			return err
		}
		s.waiting = append(s.waiting, entry{number, info.Size()})
		s.bytes, s.last = s.bytes+info.Size(), max(s.last, number)
	}
	slices.SortFunc(s.waiting, func(a, b entry) int { return cmp.Compare(a.number, b.number) })
	s.loaded = true
	return nil
}

// Add gives an event its id, and returns once it is on disk.
func (s *Spool) Add(event proto.Event) error {
	if err := event.Check(); err != nil {
		return err
	}
	_, _ = rand.Read(event.ID[:]) // It never fails.
	data := append([]byte{format}, proto.Marshal(&event)...)

	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.load(); err != nil {
		return fmt.Errorf("the event was not sent: %w", err)
	}
	if len(s.waiting) >= maxEvents || s.bytes+int64(len(data)) > maxBytes {
		return fmt.Errorf("the event was not sent: %d events of %d KiB already wait for the master, "+
			"and the spool holds %d or %d MiB; "+
			"check the link to the master, or send fewer", len(s.waiting), s.bytes>>10, maxEvents, maxBytes>>20)
	}
	if err := s.write(s.last+1, data); err != nil {
		return fmt.Errorf("the event was not sent, since it cannot be spooled: %w", err)
	}
	s.last++
	s.waiting, s.bytes = append(s.waiting, entry{s.last, int64(len(data))}), s.bytes+int64(len(data))
	s.wake()
	return nil
}

func (s *Spool) write(number uint64, data []byte) error {
	err := os.Mkdir(s.dir, 0o700)
	if err == nil {
		err = atomicfile.SyncDir(filepath.Dir(s.dir))
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return atomicfile.Write(s.path(number), data, 0o600)
}

// oldest returns the next event to send. If there is none it marks the sending as stopped, under the lock, so that the
// next Add starts it again.
func (s *Spool) oldest() (oldest entry, found bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.load(); err != nil {
		return entry{}, false, err
	}
	if s.sending = len(s.waiting) > 0; !s.sending {
		return entry{}, false, nil
	}
	return s.waiting[0], true, nil
}

// remove deletes an event durably. The master recognises only the last event that it took as a duplicate.
func (s *Spool) remove(oldest entry) error {
	err := os.Remove(s.path(oldest.number))
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		err = atomicfile.SyncDir(s.dir)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting, s.bytes = s.waiting[1:], s.bytes-oldest.size
	return nil
}
