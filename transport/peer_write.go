package transport

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"brine/crypto"
	"brine/proto"
)

// flushSize is how much is collected for one write to the socket.
const flushSize = 2 * proto.ChunkSize

var recordBuffers = sync.Pool{New: func() any { return new([]byte) }}

// outgoing is a message that is not sealed yet. Its body may be shared with other peers.
type outgoing struct {
	envelope [proto.EnvelopeSize]byte
	body     []byte
}

func (o outgoing) size() int { return len(o.envelope) + len(o.body) }

// outbox is everything that waits to be written. Large messages go one at a
// time, and anything else goes ahead of their next chunk.
type outbox struct {
	owesBeat, owesProbe, owesEcho bool
	owedCredit                    int

	small, large []outgoing
	// These describe large[0].
	offered      bool
	sent, credit int
}

// send queues a message. It never blocks: a full queue ends the link instead.
func (p *peer) send(number uint32, message proto.Encoded) {
	next := outgoing{message.Envelope(number), message.Body}
	full := false
	p.update(func() {
		switch {
		case len(p.small)+len(p.large) >= proto.MaxQueued:
			full = true
		case next.size() <= proto.ChunkSize:
			p.small = append(p.small, next)
		default:
			p.large = append(p.large, next)
		}
	})
	if full {
		p.fail(fmt.Errorf("%w: %d messages are waiting", errNotReading, proto.MaxQueued))
	}
}

// queued returns how many messages wait to be written.
func (p *peer) queued() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.small) + len(p.large)
}

// update changes the outbox, and sees to it that a goroutine is writing.
func (p *peer) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() != nil {
		return
	}
	change()
	if !p.writing {
		p.writing = true
		go p.write()
	}
}

func (p *peer) write() {
	buffer, _ := recordBuffers.Get().(*[]byte)
	defer recordBuffers.Put(buffer)
	for {
		frame := p.frames.begin((*buffer)[:0])
		start, batched := len(frame), p.frames.guard.batched()

		p.mu.Lock()
		frame = p.appendRecord(frame)
		idle := len(frame) == start
		if idle && batched == 0 {
			p.writing = false
			p.mu.Unlock()
			return
		}
		p.mu.Unlock()

		var err error
		if !idle {
			*buffer, err = p.seal(frame, start)
		}
		if err == nil && (idle || batched >= flushSize) {
			err = p.flush()
		}
		if err != nil {
			p.fail(err)
			return
		}
	}
}

// seal encrypts frame[start:] in place and batches the frame. Sealing as late
// as this keeps the cipher's count in the order of the wire.
func (p *peer) seal(frame []byte, start int) ([]byte, error) {
	frame = slices.Grow(frame, crypto.Overhead)
	frame, err := p.cipher.Seal(frame[:start], frame[start:])
	if err != nil {
		return nil, err
	}
	return frame, p.frames.batch(frame)
}

func (p *peer) flush() error {
	// A failure to set a deadline shows again in the write.
	_ = p.frames.guard.SetWriteDeadline(time.Now().Add(proto.SilenceLimit(p.heartbeat)))
	err := p.frames.guard.flush()
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return errNotReading
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.beatTimer != nil && p.ctx.Err() == nil {
		p.beatTimer.Reset(p.heartbeat)
	}
	return err
}

// appendRecord takes the most urgent record out of the outbox, if there is one.
func (o *outbox) appendRecord(record []byte) []byte {
	switch {
	case o.owesEcho:
		o.owesEcho = false
		return append(record, recordEcho)
	case o.owesProbe:
		o.owesProbe = false
		return append(record, recordProbe)
	case o.owesBeat:
		o.owesBeat = false
		return append(record, recordBeat)
	case o.owedCredit > 0:
		record = binary.BigEndian.AppendUint32(append(record, recordCredit), uint32(o.owedCredit))
		o.owedCredit = 0
		return record
	case len(o.small) > 0:
		next := pop(&o.small)
		return append(append(append(record, recordMessage), next.envelope[:]...), next.body...)
	case len(o.large) > 0 && !o.offered:
		o.offered = true
		return binary.BigEndian.AppendUint32(append(record, recordOffer), uint32(o.large[0].size()))
	case len(o.large) > 0 && o.credit > 0:
		return o.appendChunk(append(record, recordChunk))
	default:
		return record
	}
}

func (o *outbox) appendChunk(record []byte) []byte {
	message := o.large[0]
	size := min(proto.ChunkSize, o.credit, message.size()-o.sent)
	from, to := o.sent, o.sent+size
	const split = proto.EnvelopeSize
	record = append(record, message.envelope[min(from, split):min(to, split)]...)
	record = append(record, message.body[max(from-split, 0):max(to-split, 0)]...)
	o.sent, o.credit = to, o.credit-size
	if o.sent == message.size() {
		pop(&o.large)
		o.offered, o.sent, o.credit = false, 0, 0
	}
	return record
}

// pop takes the first message, and lets go of the queue's memory when it is empty.
func pop(queue *[]outgoing) outgoing {
	first := (*queue)[0]
	(*queue)[0] = outgoing{}
	if *queue = (*queue)[1:]; len(*queue) == 0 {
		*queue = nil
	}
	return first
}

// hold keeps the outbox from being written while the handshake still has the socket.
func (p *peer) hold() { p.writing = true }

// resume undoes hold.
func (p *peer) resume() { p.update(func() { p.writing = false }) }
