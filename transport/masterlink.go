package transport

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"brine/crypto"
	"brine/proto"
)

// ErrLinkDown means that the link ended before the reply came. The master may
// or may not have acted on the request.
var ErrLinkDown = errors.New("the link to the master is down")

// MasterLink is a minion's link to its master.
type MasterLink struct {
	link
	// slots has one member for each request in flight.
	slots chan struct{}
	// bulkSlots limits the requests that are large enough to be paced, so that they cannot take every slot.
	bulkSlots chan struct{}

	mu         sync.Mutex
	lastNumber uint32
	waiting    map[uint32]chan<- proto.Message
}

func newMasterLink(
	id proto.LinkID, session *crypto.Session, requests, publish *peer, receive func(proto.Message),
) *MasterLink {
	l := &MasterLink{slots: make(chan struct{}, proto.MaxInFlight), waiting: map[uint32]chan<- proto.Message{}}
	l.bulkSlots = make(chan struct{}, proto.MaxInFlight*3/4)
	l.join(id, session, requests, publish)
	requests.start(&l.readers, l.takeReply)
	publish.start(&l.readers, func(data []byte, _ func()) error {
		_, message, err := proto.Decode(data)
		switch {
		case errors.Is(err, proto.ErrUnknownKind):
			return nil
		case err == nil:
			receive(message)
		}
		return err
	})
	return l
}

// Call sends a request and returns its reply. A refusal is a *proto.Refusal error.
func (l *MasterLink) Call(ctx context.Context, request proto.Encoded) (proto.Message, error) {
	if size := proto.EnvelopeSize + len(request.Body); size > proto.MaxMessage {
		return nil, fmt.Errorf("a request of %d bytes is over the limit of %d", size, proto.MaxMessage)
	}
	if len(request.Body) > urgentMessage {
		if err := l.take(ctx, l.bulkSlots); err != nil {
			return nil, err
		}
		defer func() { <-l.bulkSlots }()
	}
	if len(request.Body) > uploadAbove && request.CarriesResults() {
		return l.upload(ctx, request)
	}
	return l.exchange(ctx, request)
}

func (l *MasterLink) take(ctx context.Context, slots chan<- struct{}) error {
	select {
	case slots <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-l.ctx.Done():
		return ErrLinkDown
	}
}

// exchange sends a request as one message.
func (l *MasterLink) exchange(ctx context.Context, request proto.Encoded) (proto.Message, error) {
	if err := l.take(ctx, l.slots); err != nil {
		return nil, err
	}
	replies := make(chan proto.Message, 1)
	l.requests.send(l.await(replies), request)
	select {
	case reply := <-replies:
		if refusal, refused := reply.(*proto.Refusal); refused {
			return nil, refusal
		}
		return reply, nil
	case <-ctx.Done():
		// The slot stays taken until the reply arrives, because the master counts the request until then.
		return nil, context.Cause(ctx)
	case <-l.ctx.Done():
		return nil, ErrLinkDown
	}
}

func (l *MasterLink) await(replies chan<- proto.Message) uint32 {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.lastNumber++; l.lastNumber == 0 || l.waiting[l.lastNumber] != nil; {
		l.lastNumber++
	}
	l.waiting[l.lastNumber] = replies
	return l.lastNumber
}

func (l *MasterLink) takeReply(data []byte, _ func()) error {
	number, reply, err := proto.Decode(data)
	if err != nil {
		return err
	}
	l.mu.Lock()
	replies := l.waiting[number]
	delete(l.waiting, number)
	l.mu.Unlock()
	if replies == nil {
		return fmt.Errorf("a reply to request %d, which is not in flight", number)
	}
	<-l.slots
	replies <- reply
	return nil
}
