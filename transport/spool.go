package transport

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"brine/jobs"
	"brine/proto"
)

const (
	// maxSpool limits the total declared size of the spooled messages. The next two are limits for one minion.
	maxSpool      = 8 << 30
	maxSpoolOfOne = 2 * proto.MaxMessage
	maxSpoolParts = proto.MaxInFlight
	// A part that has not grown for spoolYields is removed if space is short. After spoolExpires it is always
	// removed.
	spoolYields  = 10 * time.Minute
	spoolExpires = 7 * 24 * time.Hour
	spoolSweep   = time.Minute
)

var (
	errSpoolFull = errors.New("the spool has no room")
	errBusy      = errors.New("the master is still working on an earlier copy of that request")
)

// Spool keeps large requests on disk while they arrive, so that a slow link holds no memory that others need.
type Spool struct {
	dir  string
	free func() int64

	mu sync.Mutex
	// parts is by file name.
	parts map[string]*part
	// holdings is by part.owner.
	holdings map[string]holding
	// reserved is the sum of the parts' sizes, and written is how much of that has come.
	reserved, written int64
	// tidied is when the parts were last checked for idle ones.
	tidied time.Time
}

type holding struct {
	parts int
	bytes int64
}

// part is one request in the spool. The Spool's mutex guards the fields after size.
type part struct {
	path, owner string
	size        int64

	have    int64
	touched time.Time
	// busy gives one goroutine the use of the file.
	busy bool
}

// OpenSpool opens the spool in dir, with the parts that the last run left. free returns the spare disk space in
// bytes.
func OpenSpool(dir string, free func() int64) (*Spool, error) {
	s := &Spool{dir: dir, free: free, parts: map[string]*part{}, holdings: map[string]holding{}}
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, file := range files {
		p := &part{path: filepath.Join(dir, file.Name())}
		var digest string
		_, nameErr := fmt.Sscanf(file.Name(), "%32s-%64s-%d", &p.owner, &digest, &p.size)
		if info, err := file.Info(); err == nil && nameErr == nil && info.Size() <= p.size {
			p.have, p.touched = info.Size(), info.ModTime()
			s.insert(p)
		} else if err := os.RemoveAll(p.path); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// ownerName keeps a minion's id out of the file system.
func ownerName(minion jobs.MinionID) string {
	sum := sha256.Sum256([]byte(minion))
	return hex.EncodeToString(sum[:16])
}

// add appends a piece if it is the next one, and returns how many bytes of the request are stored. If the request is
// complete, the caller owns the part until it calls finish.
func (s *Spool) add(minion jobs.MinionID, piece *proto.Upload) (p *part, have int64, err error) {
	owner := ownerName(minion)
	if p, err = s.claim(owner, fmt.Sprintf("%s-%x-%d", owner, piece.Digest, piece.Size), piece.Size); err != nil {
		return nil, 0, err
	}
	if piece.Offset == p.have {
		err = s.write(p, piece.Data)
	}
	if have = p.have; err != nil || have < p.size {
		s.finish(p, err != nil)
	}
	return p, have, err
}

// begin creates a part that cannot be resumed. The caller owns it until it calls finish.
func (s *Spool) begin(minion jobs.MinionID, size int64) (*part, error) {
	return s.claim(ownerName(minion), "whole."+rand.Text(), size)
}

func (s *Spool) claim(owner, name string, size int64) (*part, error) {
	if s == nil {
		return nil, errSpoolFull
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.parts[name]
	if p == nil {
		if !s.fits(owner, size) {
			s.dropIdle(spoolYields)
			if !s.fits(owner, size) {
				return nil, errSpoolFull
			}
		}
		p = &part{path: filepath.Join(s.dir, name), owner: owner, size: size}
		if err := p.create(); err != nil {
			return nil, err
		}
		s.insert(p)
	}
	if p.busy {
		return nil, errBusy
	}
	p.busy, p.touched = true, time.Now()
	return p, nil
}

// fits leaves room on the disk for the store's copy of each request.
func (s *Spool) fits(owner string, size int64) bool {
	held, reserved := s.holdings[owner], s.reserved+size
	return held.parts < maxSpoolParts && held.bytes+size <= maxSpoolOfOne &&
		reserved <= maxSpool && 2*reserved-s.written <= s.free()
}

// write appends to a part that the caller owns.
func (s *Spool) write(p *part, data []byte) error {
	file, err := os.OpenFile(p.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(data, p.have)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	p.have += int64(len(data))
	s.written += int64(len(data))
	return nil
}

// finish releases a part, and removes it if it is no longer needed.
func (s *Spool) finish(p *part, spent bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p.busy = false; spent {
		s.remove(p)
	}
}

// sweep removes the requests that their senders have given up.
func (s *Spool) sweep() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.written > 0 && s.free() < s.reserved {
		s.dropIdle(spoolYields)
	} else {
		s.dropIdle(spoolExpires)
	}
}

// dropIdle scans at most once a second, since a full spool may be asked for space thousands of times a second.
func (s *Spool) dropIdle(idle time.Duration) {
	if time.Since(s.tidied) < time.Second {
		return
	}
	s.tidied = time.Now()
	for _, p := range s.parts {
		if !p.busy && time.Since(p.touched) > idle {
			s.remove(p)
		}
	}
}

func (s *Spool) insert(p *part) {
	s.parts[filepath.Base(p.path)] = p
	s.count(p, +1)
}

func (s *Spool) remove(p *part) {
	// A file that stays is found again at the next start.
	_ = os.Remove(p.path)
	delete(s.parts, filepath.Base(p.path))
	s.count(p, -1)
}

func (s *Spool) count(p *part, sign int) {
	held := s.holdings[p.owner]
	held.parts += sign
	held.bytes += int64(sign) * p.size
	if s.holdings[p.owner] = held; held.parts == 0 {
		delete(s.holdings, p.owner)
	}
	s.reserved += int64(sign) * p.size
	s.written += int64(sign) * p.have
}

// create makes the empty file, and finds out whether one of the full size is allowed.
func (p *part) create() error {
	if err := os.MkdirAll(filepath.Dir(p.path), 0o700); err != nil {
		return err
	}
	err := errors.Join(os.WriteFile(p.path, nil, 0o600), os.Truncate(p.path, p.size), os.Truncate(p.path, 0))
	if err != nil {
		return errors.Join(err, os.Remove(p.path))
	}
	return nil
}

func (p *part) read() ([]byte, error) { return os.ReadFile(p.path) }
