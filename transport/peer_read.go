package transport

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"time"

	"brine/proto"
)

// assembly is the one large message that a peer is receiving.
type assembly struct {
	size, have int
	// The bytes received so far are in data, or else in spooled.
	data    []byte
	spooled *part
	// granted is the credit given so far.
	granted int
	// due is the message's deadline, before the allowance for transfer time is added.
	due time.Time
	// reserved is closed once space has been reserved for the message, or the wait for space has ended.
	reserved chan struct{}
	release  func()
}

func (p *peer) abandonIncoming() {
	if p.incoming.size > 0 {
		<-p.incoming.reserved
		p.incoming.release()
	}
	p.incoming = assembly{}
}

func (p *peer) read(deliver func([]byte, func()) error) error {
	for {
		now := time.Now()
		p.lastHeard.Store(int64(now.Sub(p.opened)))
		// If setting the deadline fails, the read fails too.
		_ = p.frames.guard.SetReadDeadline(now.Add(proto.SilenceLimit(p.heartbeat)))
		sealed, err := p.frames.Receive()
		switch {
		case errors.Is(err, os.ErrDeadlineExceeded):
			return ErrSilent
		case err != nil:
			return explain(p.ctx, err)
		}
		record, err := p.cipher.Open(sealed)
		if err == nil {
			err = p.take(record, deliver)
		}
		if err != nil {
			return err
		}
	}
}

func (p *peer) take(record []byte, deliver func([]byte, func()) error) error {
	if len(record) == 0 {
		return errors.New("an empty record")
	}
	if p.overdue() {
		return errTooSlow
	}
	switch kind, content := record[0], record[1:]; {
	case kind == recordBeat:
	case kind == recordMessage:
		return deliver(content, func() {})
	case kind == recordChunk:
		return p.takeChunk(content, deliver)
	case kind == recordOffer && len(content) == 4:
		return p.takeOffer(int64(binary.BigEndian.Uint32(content)))
	case kind == recordCredit && len(content) == 4:
		credit := int(min(binary.BigEndian.Uint32(content), proto.Window))
		p.update(func() { p.takeCredit(credit) })
	case kind == recordProbe:
		p.update(func() { p.owesEcho = true })
	case kind == recordEcho:
		p.update(func() {
			if p.bulk != nil {
				p.bulk.endBurst()
			}
			if p.heard != nil {
				close(p.heard)
				p.heard = nil
			}
		})
	default:
		return fmt.Errorf("a record of kind %d and %d bytes", kind, len(content))
	}
	return nil
}

// takeOffer gives the first credit once there is room for the whole message.
// Reading goes on meanwhile, so small messages do not wait.
func (p *peer) takeOffer(size int64) error {
	switch {
	case p.incoming.size > 0:
		return errors.New("a large message was offered before the last one ended")
	case size == 0 || size > p.maxMessage:
		return fmt.Errorf("a message declares %d bytes, and the limit is %d", size, p.maxMessage)
	}
	first := min(int(size), proto.Window)
	p.incoming = assembly{size: int(size), granted: first, reserved: make(chan struct{})}
	go func(ctx context.Context, reserved chan struct{}) {
		p.incoming.spooled, p.incoming.release = p.reserve(ctx, size)
		p.incoming.due = time.Now().Add(proto.SilenceLimit(p.heartbeat))
		close(reserved)
		p.update(func() { p.owedCredit += first })
	}(p.ctx, p.incoming.reserved)
	return nil
}

// reserve finds room for a message: in the spool if it is huge, and otherwise in memory.
func (p *peer) reserve(ctx context.Context, size int64) (spooled *part, release func()) {
	if p.minion != nil && size > modestMessage {
		spool := p.minion.spool
		if spooled, err := spool.begin(p.minion.session.Minion, size); err == nil {
			return spooled, func() { spool.finish(spooled, true) }
		}
	}
	return nil, p.budget.arriving(size).reserve(ctx, size)
}

func (a *assembly) isReserved() bool {
	select {
	case <-a.reserved:
		return true
	default:
		return false
	}
}

// overdue reports whether a slow message holds memory that another waits for. It allows
// time for the credit given, not for the size declared, so an offer alone holds it only briefly.
func (p *peer) overdue() bool {
	a := &p.incoming
	return a.isReserved() && a.spooled == nil && p.budget.arriving(int64(a.size)).isWanted() &&
		time.Since(a.due) > time.Duration(a.granted/proto.MinTransferRate)*time.Second
}

func (p *peer) takeChunk(chunk []byte, deliver func([]byte, func()) error) error {
	incoming := &p.incoming
	if !incoming.isReserved() || incoming.have+len(chunk) > incoming.granted {
		return errors.New("a chunk was sent without credit")
	}
	if err := p.ctx.Err(); err != nil {
		return err
	}
	if err := p.keep(chunk); err != nil {
		return err
	}
	if incoming.have == incoming.size {
		whole := *incoming
		if *incoming = (assembly{}); whole.spooled != nil {
			p.minion.takeSpooled(whole.spooled)
			return nil
		}
		return deliver(whole.data, whole.release)
	}
	// Credit never exceeds the message, so none is left over for the next one.
	if more := min(len(chunk), incoming.size-incoming.granted); more > 0 {
		incoming.granted += more
		p.update(func() { p.owedCredit += more })
	}
	return nil
}

func (p *peer) keep(chunk []byte) error {
	incoming := &p.incoming
	if incoming.have += len(chunk); incoming.spooled != nil {
		return p.minion.spool.write(incoming.spooled, chunk)
	}
	if incoming.data == nil {
		incoming.data = make([]byte, 0, incoming.size)
	}
	incoming.data = append(incoming.data, chunk...)
	return nil
}
