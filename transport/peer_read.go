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
	size int
	data []byte
	// granted is the credit given so far.
	granted int
	// due is when the message would be late if no time were allowed for its bytes.
	due time.Time
	// reserved is closed once the memory is ours, or the wait for it has ended.
	reserved chan struct{}
	release  func()
}

func (a *assembly) abandon() {
	if a.size > 0 {
		<-a.reserved
		a.release()
	}
	*a = assembly{}
}

func (p *peer) read(deliver func([]byte, func()) error) error {
	for {
		now := time.Now()
		p.lastHeard.Store(int64(now.Sub(p.opened)))
		// A failure to set a deadline shows again in the read.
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
	if p.incoming.overdue() {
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
		p.update(func() { p.credit = min(p.credit+credit, proto.Window) })
	case kind == recordProbe:
		p.update(func() { p.owesEcho = true })
	case kind == recordEcho:
		p.update(func() {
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

// takeOffer gives the first credit once there is memory for the whole message.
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
		p.incoming.release = p.budget.reserve(ctx, size)
		p.incoming.due = time.Now().Add(proto.SilenceLimit(p.heartbeat))
		close(reserved)
		p.update(func() { p.owedCredit += first })
	}(p.ctx, p.incoming.reserved)
	return nil
}

func (a *assembly) isReserved() bool {
	select {
	case <-a.reserved:
		return true
	default:
		return false
	}
}

// overdue allows time for the credit given, not for the size declared, so an
// offer alone holds memory only briefly.
func (a *assembly) overdue() bool {
	return a.isReserved() && time.Since(a.due) > time.Duration(a.granted/proto.MinTransferRate)*time.Second
}

func (p *peer) takeChunk(chunk []byte, deliver func([]byte, func()) error) error {
	incoming := &p.incoming
	if !incoming.isReserved() || len(incoming.data)+len(chunk) > incoming.granted {
		return errors.New("a chunk was sent without credit")
	}
	if err := p.ctx.Err(); err != nil {
		return err
	}
	if incoming.data == nil {
		incoming.data = make([]byte, 0, incoming.size)
	}
	incoming.data = append(incoming.data, chunk...)
	if len(incoming.data) == incoming.size {
		message, release := incoming.data, incoming.release
		*incoming = assembly{}
		return deliver(message, release)
	}
	// Credit never exceeds the message, so none is left over for the next one.
	if more := min(len(chunk), incoming.size-incoming.granted); more > 0 {
		incoming.granted += more
		p.update(func() { p.owedCredit += more })
	}
	return nil
}
