package transport

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/go-zeromq/zmq4"

	"brine/crypto"
	"brine/proto"
)

const (
	// flushSize is how much is collected for one write to the socket.
	flushSize = 2 * proto.ChunkSize
	// maxDelayed is small, since the other end keeps a goroutine and a result for each reply that it awaits.
	maxDelayed = 3
)

var recordBuffers = sync.Pool{New: func() any { return new([]byte) }}

// send queues a message. It never blocks: a full queue ends the link instead.
func (p *peer) send(number uint32, message proto.Encoded) {
	next := outgoing{message.Envelope(number), message.Body}
	full := false
	p.update(func() {
		if full = p.length() >= proto.MaxQueued; !full {
			// Jobs must arrive in their order, and before their cancels.
			p.add(next, p.frames.socket == zmq4.Pub)
		}
	})
	if full {
		p.fail(fmt.Errorf("%w: %d messages are waiting", errNotReading, proto.MaxQueued))
	}
}

// delay is send for a small message that can wait for the next write.
func (p *peer) delay(number uint32, message proto.Encoded) {
	p.mu.Lock()
	hasRoom := len(p.delayed) < maxDelayed
	if hasRoom {
		p.delayed = append(p.delayed, outgoing{message.Envelope(number), message.Body})
	}
	p.mu.Unlock()
	if !hasRoom {
		p.send(number, message)
	}
}

// queued returns how many messages wait to be written.
func (p *peer) queued() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.length()
}

// update changes the outbox and schedules a write. It never blocks.
func (p *peer) update(change func()) {
	p.mu.Lock()
	begin := false
	if p.ctx.Err() == nil {
		change()
		begin, p.writing = !p.writing, true
	}
	p.mu.Unlock()
	switch {
	case !begin:
	case p.writers != nil:
		p.writers.add(p)
	default:
		p.write(false)
	}
}

// write empties the outbox. If it may not wait, it makes one non-blocking write and leaves the remainder to a new
// goroutine.
func (p *peer) write(mayWait bool) {
	buffer, _ := recordBuffers.Get().(*[]byte)
	defer recordBuffers.Put(buffer)
	for {
		err := p.fill(buffer)
		switch {
		case err != nil || p.frames.guard.tryFlush():
		case mayWait:
			err = p.flush()
		default:
			go p.write(true)
			return
		}
		switch {
		case err != nil:
			p.fail(explain(p.ctx, err))
			return
		case p.stopIfIdle():
			return
		case !mayWait:
			go p.write(true)
			return
		}
	}
}

// fill seals records until there are no more, or there is enough for one write.
func (p *peer) fill(buffer *[]byte) (err error) {
	for err == nil && p.frames.guard.batched() < flushSize {
		frame := p.frames.begin((*buffer)[:0])
		start := len(frame)
		p.mu.Lock()
		frame = p.appendRecord(frame)
		p.mu.Unlock()
		if len(frame) == start {
			break
		}
		*buffer, err = p.seal(frame, start)
		p.wrote = true
	}
	return err
}

// stopIfIdle ends the writing, unless more has been queued meanwhile.
func (p *peer) stopIfIdle() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.wrote && p.beatTimer != nil && p.ctx.Err() == nil {
		p.beatTimer.Reset(p.heartbeat)
	}
	p.wrote, p.writing = false, p.hasRecord()
	return !p.writing
}

// seal encrypts frame[start:] in place and adds the frame to the batch. Encrypting this late keeps the cipher's
// counter in the same order as the frames on the wire.
func (p *peer) seal(frame []byte, start int) ([]byte, error) {
	frame = slices.Grow(frame, crypto.Overhead)
	frame, err := p.cipher.Seal(frame[:start], frame[start:])
	if err != nil {
		return nil, err
	}
	return frame, p.frames.batch(frame)
}

func (p *peer) flush() error {
	// If setting the deadline fails, the write fails too.
	_ = p.frames.guard.SetWriteDeadline(time.Now().Add(proto.SilenceLimit(p.heartbeat)))
	err := p.frames.guard.flush()
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return errNotReading
	}
	// Clear the deadline, or it would expire later and fail the next tryFlush.
	_ = p.frames.guard.SetWriteDeadline(time.Time{})
	return err
}

// hold keeps the outbox from being written while the handshake still has the socket.
func (p *peer) hold() { p.writing = true }

// resume undoes hold.
func (p *peer) resume() { p.update(func() { p.writing = false }) }
