package transport

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"brine/proto"
)

var errSessionExpired = errors.New("the session has expired")

// MinionLink is the master's link to one minion. Session().Minion is that minion's id.
type MinionLink struct {
	link
	previous proto.LinkID
	inFlight atomic.Int32
	spool    *Spool

	// handling serializes the calls of handle, including those for requests that are read from the spool.
	handling sync.Mutex
	handle   func(*Request)
}

// Request is a message from a minion. It must be answered exactly once.
type Request struct {
	Message proto.Message

	link    *MinionLink
	number  uint32
	release func()
	// answered is set for a request that came in pieces.
	answered func(refused bool)
}

// Reply answers the request. It may be called from any goroutine, and never blocks.
func (r *Request) Reply(reply proto.Encoded) {
	r.end(reply)
	r.link.requests.send(r.number, reply)
}

// AcknowledgeLater answers with an Ack that leaves with the link's next reply or heartbeat, and so saves a write.
func (r *Request) AcknowledgeLater() {
	ack := proto.Encode(&proto.Ack{})
	r.end(ack)
	r.link.requests.delay(r.number, ack)
}

func (r *Request) end(reply proto.Encoded) {
	if r.release(); r.answered != nil {
		r.answered(reply.Kind == new(proto.Refusal).Kind())
	}
	r.link.inFlight.Add(-1)
}

// Address is where the minion connected from.
func (l *MinionLink) Address() string { return l.requests.frames.guard.RemoteAddr().String() }

// LastHeard is when the minion last sent a request or a heartbeat.
func (l *MinionLink) LastHeard() time.Time {
	return l.requests.opened.Add(time.Duration(l.requests.lastHeard.Load()))
}

// Previous returns the id of the previous link of the same minion process.
func (l *MinionLink) Previous() proto.LinkID { return l.previous }

// Probe reports whether the minion is alive and answers in time. It returns false as soon as ctx ends.
func (l *MinionLink) Probe(ctx context.Context, timeout time.Duration) bool {
	return l.requests.probe(ctx, timeout)
}

// Publish queues a message for this minion alone. It never blocks.
func (l *MinionLink) Publish(message proto.Encoded) { l.publish.send(0, message) }

// start tells the minion that it is attached, and hands its requests to handle.
func (l *MinionLink) start(handle func(*Request)) {
	l.handle = handle
	// The outbox is on hold, so a probe cannot get ahead of this.
	if err := l.requests.cipher.Send(l.requests.frames, &proto.Attached{}); err != nil {
		l.Close(err)
		return
	}
	l.requests.start(&l.readers, func(data []byte, release func()) error {
		err := l.takeRequest(data, release)
		if err != nil {
			release()
		}
		return err
	})
	l.publish.start(&l.readers, func(_ []byte, release func()) error {
		release()
		return errors.New("a minion sent a message on the publish channel")
	})
	l.requests.resume()
}

func (l *MinionLink) takeRequest(data []byte, release func()) error {
	number, message, err := proto.Decode(data)
	unknown := errors.Is(err, proto.ErrUnknownKind)
	if err != nil && !unknown {
		return err
	}
	// Unsent replies count towards the limit, or a minion that never reads could pile them up. They are counted first
	// so that no request is counted twice.
	if unsent := l.requests.queued(); unsent+int(l.inFlight.Add(1)) > proto.MaxInFlight {
		return fmt.Errorf("more than %d requests are in flight", proto.MaxInFlight)
	}
	request := &Request{Message: message, link: l, number: number, release: release}
	switch piece, isPiece := message.(*proto.Upload); {
	case unknown:
		request.Reply(proto.Encode(proto.Refuse(proto.CodeUnsupported,
			"the master is older than this minion: upgrade it first")))
	case isPiece:
		l.takePiece(request, piece)
	default:
		l.pass(request)
	}
	return nil
}

func (l *MinionLink) pass(request *Request) {
	l.handling.Lock()
	defer l.handling.Unlock()
	l.handle(request)
}

func (l *MinionLink) expireWithSession() (stop func() bool) {
	return time.AfterFunc(time.Until(l.session.Expires()), func() { l.Close(errSessionExpired) }).Stop
}
