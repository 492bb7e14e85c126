// Package transfers stages the files of `ctl cp` on the master's disk.
//
// An operator opens a transfer with Stage.Create, and submits a job whose idempotency key is the transfer's id. The
// job store then ties the two together, so a transfer survives a restart and can never serve a second job. The job's
// minions read or write the files through Stage.Answer, and Run removes the transfers that are no longer needed.
package transfers

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"brine/internal/platform/atomicfile"
	"brine/jobs"
	"brine/master/internal/cluster"
	"brine/master/internal/store"
	"brine/proto"
)

const (
	// MaxStaged is the usual limit on the bytes of all transfers together.
	MaxStaged = 8 << 30
	// maxTransfers bounds those that are open.
	maxTransfers = 1024
	// reserveStep is how much room an operator's stream takes at a time.
	reserveStep = 1 << 20
)

// Names in a transfer's folder. A minion's file has a hash for its name.
const (
	idFile      = "id"
	payloadFile = "payload"
)

// The errors that a Stage refuses a call with.
var (
	ErrNotFound = errors.New("the master no longer has the staged files: run `ctl cp` again")
	ErrFull     = errors.New("the master has no room to stage that")
)

// Config is what a Stage needs.
type Config struct {
	Dir   string
	Limit int64
	Store store.Store
	// Node is nil outside a cluster.
	Node *cluster.Node
	Log  zerolog.Logger
}

// Stage is safe for any number of goroutines.
type Stage struct {
	config Config

	mu    sync.Mutex
	byID  map[string]*transfer
	byJob map[jobs.ID]*transfer
	used  int64
}

// transfer is guarded by the Stage's mutex, but for id and dir.
type transfer struct {
	id, dir string
	// job and function are known once a minion has asked.
	job      jobs.ID
	function string
	// sizes has the room that each file has taken.
	sizes map[string]int64
	// uploads has the files that minions have begun since the master started.
	uploads map[string]*upload
	moved   int64
	touched time.Time
}

// fileName returns the hash of an id, so that no name that others have chosen reaches the file system.
func fileName[ID ~string](id ID) string {
	sum := sha256.Sum256([]byte(id))
	return hex.EncodeToString(sum[:])
}

func (s *Stage) newTransfer(id string) *transfer {
	return &transfer{
		id: id, dir: filepath.Join(s.config.Dir, fileName(id)), touched: time.Now(),
		sizes: map[string]int64{}, uploads: map[string]*upload{},
	}
}

// Create opens a transfer with what its job's targets are to read, which may be nothing.
func (s *Stage) Create(owner string, payload io.Reader) (id string, hash proto.Digest, err error) {
	t := s.newTransfer(owner + ownerEnd + rand.Text())
	s.mu.Lock()
	if !s.hasPlace(t) {
		s.mu.Unlock()
		return "", hash, fmt.Errorf("%w: %d transfers are open; wait for some to end", ErrFull, maxTransfers)
	}
	s.byID[t.id] = t
	s.mu.Unlock()

	digest := sha256.New()
	if err := s.fill(t, io.TeeReader(payload, digest)); err != nil {
		return "", hash, errors.Join(err, s.Delete(t.id))
	}
	return t.id, proto.Digest(digest.Sum(nil)), nil
}

func (s *Stage) fill(t *transfer, payload io.Reader) error {
	if err := os.MkdirAll(t.dir, 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(t.dir, payloadFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	for ended := false; !ended; {
		n, err := io.CopyN(file, payload, reserveStep)
		if ended = errors.Is(err, io.EOF); err != nil && !ended {
			return err
		}
		s.mu.Lock()
		err = s.reserve(t, payloadFile, n)
		s.mu.Unlock()
		if err != nil {
			return err
		}
	}
	if err := file.Sync(); err != nil {
		return err
	}
	// This comes last: a folder without it is removed at the next start.
	return atomicfile.Write(filepath.Join(t.dir, idFile), []byte(t.id), 0o600)
}

// reserve takes room for size more bytes of a file. The caller holds mu.
func (s *Stage) reserve(t *transfer, name string, size int64) error {
	switch {
	case s.byID[t.id] != t:
		return ErrNotFound
	case !s.hasRoom(t, size):
		return fmt.Errorf("%w: all transfers together may take %d bytes; wait for others to end, "+
			"or serve the file from file_roots", ErrFull, s.limit())
	}
	s.used += size
	t.sizes[name] += size
	t.touched = time.Now()
	return nil
}

// Moved returns the bytes that minions have read or written since the master started.
func (s *Stage) Moved(id string) (int64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.byID[id]; t != nil {
		return t.moved, nil
	}
	return 0, ErrNotFound
}

// Open returns the file that a minion has sent.
func (s *Stage) Open(id string, minion jobs.MinionID) (*os.File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.byID[id]
	if t == nil {
		return nil, ErrNotFound
	}
	t.touched = time.Now()
	return os.Open(filepath.Join(t.dir, fileName(minion)))
}

// Drop removes the file that a minion has sent, if there is one.
func (s *Stage) Drop(id string, minion jobs.MinionID) error {
	name := fileName(minion)
	s.mu.Lock()
	t := s.byID[id]
	if t == nil {
		s.mu.Unlock()
		return nil
	}
	s.used -= t.sizes[name]
	delete(t.sizes, name)
	delete(t.uploads, name)
	s.mu.Unlock()
	return os.RemoveAll(filepath.Join(t.dir, name))
}

// Delete removes a transfer, if there is one.
func (s *Stage) Delete(id string) error {
	s.mu.Lock()
	t := s.byID[id]
	if t == nil {
		s.mu.Unlock()
		return nil
	}
	delete(s.byID, id)
	delete(s.byJob, t.job)
	for _, size := range t.sizes {
		s.used -= size
	}
	s.mu.Unlock()
	return os.RemoveAll(t.dir)
}
