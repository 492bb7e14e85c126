package pillars

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"brine/internal/filetree"
	"brine/jobs"
	"brine/proto"
)

const (
	// maxParked bounds the bytes of all parked pillars.
	maxParked = 4 << 30
	// parkedFor is how long a parked pillar waits for its next read.
	parkedFor = 5 * time.Minute
)

// parking keeps rendered pillars on disk while their minions read them, at most one for each.
// They are encrypted with keys that are only in memory.
type parking struct {
	mu       sync.Mutex
	byMinion map[jobs.MinionID]*parkedPillar
	size     int64
}

type parkedPillar struct {
	ticket string
	file   *os.File
	size   int64
	key    cipher.Block
	idle   *time.Timer
}

// crypt encrypts or decrypts the data at an offset, which is a multiple of the block size.
func (p *parkedPillar) crypt(data []byte, offset int64) {
	var counter [aes.BlockSize]byte
	binary.BigEndian.PutUint64(counter[8:], uint64(offset/aes.BlockSize))
	cipher.NewCTR(p.key, counter[:]).XORKeyStream(data, data)
}

// write encrypts encoded in place, and writes it to a file in dir.
func (p *parkedPillar) write(dir string, encoded []byte) (err error) {
	var secret [32]byte
	// It never fails.
	_, _ = rand.Read(secret[:])
	if p.key, err = aes.NewCipher(secret[:]); err != nil {
		return err
	}
	if p.file, err = os.CreateTemp(dir, "parked-"); err != nil {
		return err
	}
	// Unlink it now, so that a crash leaves nothing. Windows refuses that, and there discard removes it.
	_ = os.Remove(p.file.Name())
	p.crypt(encoded, 0)
	if _, err = p.file.Write(encoded); err != nil {
		p.discard()
	}
	return err
}

func (p *parkedPillar) discard() {
	_ = p.file.Close()
	_ = os.Remove(p.file.Name())
}

// put parks an encoded pillar for a minion that has none parked. It overwrites encoded.
func (p *parking) put(dir string, id jobs.MinionID, encoded []byte) (ticket string, err error) {
	next := &parkedPillar{ticket: rand.Text(), size: int64(len(encoded))}
	p.mu.Lock()
	p.size += next.size
	full := p.size > maxParked
	p.mu.Unlock()
	if full {
		err = fmt.Errorf("%d GiB of pillars are parked already", maxParked>>30)
	} else {
		err = next.write(dir, encoded)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil {
		p.size -= next.size
		return "", err
	}
	if p.byMinion == nil {
		p.byMinion = map[jobs.MinionID]*parkedPillar{}
	}
	p.byMinion[id], next.idle = next, time.AfterFunc(parkedFor, func() { p.drop(id, next) })
	return next.ticket, nil
}

// drop removes a minion's parked pillar. If only is set, it removes no other than that one.
func (p *parking) drop(id jobs.MinionID, only *parkedPillar) {
	p.mu.Lock()
	old := p.byMinion[id]
	if old == nil || only != nil && old != only {
		p.mu.Unlock()
		return
	}
	delete(p.byMinion, id)
	p.size -= old.size
	old.idle.Stop()
	p.mu.Unlock()
	old.discard()
}

// ReadParked answers a read of the minion's own parked pillar.
func (s *Service) ReadParked(id jobs.MinionID, read *proto.PillarRead) (proto.Message, error) {
	gone := proto.Refuse(proto.CodeNotFound, "it no longer has the pillar that it began to send")
	s.parked.mu.Lock()
	found := s.parked.byMinion[id]
	s.parked.mu.Unlock()
	switch {
	case found == nil || found.ticket != read.Ticket:
		return nil, gone
	case read.Offset >= found.size:
		s.parked.drop(id, found)
		return &proto.FileData{}, nil
	case read.Offset%proto.FileChunk != 0:
		return nil, proto.Refuse(proto.CodeForbidden, "a parked pillar is read in whole chunks")
	}
	found.idle.Reset(parkedFor)
	chunk, err := filetree.ReadChunk(found.file, read.Offset)
	if errors.Is(err, os.ErrClosed) {
		return nil, gone
	} else if err != nil {
		return nil, err
	}
	found.crypt(chunk.Data, read.Offset)
	return chunk, nil
}
