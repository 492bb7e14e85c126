package transport

import (
	"context"
	"errors"
	"time"

	"brine/crypto"
	"brine/proto"
)

var errUnpaired = errors.New("only one of a link's two connections attached")

// halfLink is a publish connection that waits for its request connection.
type halfLink struct {
	// ready receives the connection once it has been answered, or nil if that failed.
	ready   chan *peer
	claimed chan struct{}
}

type halfKey struct {
	session proto.SessionID
	link    proto.LinkID
}

func (s *server) attach(arrival newConn, opening *proto.Opening) (kept bool, err error) {
	session := s.Sessions.Lookup(opening.Session)
	if session == nil {
		// This is normal after a restart of the master, and is not an error.
		_ = arrival.refuseOpening(proto.CodeUnknownSession, "the master does not know this session")
		return false, nil
	}
	line := lineAttach
	if opening.Purpose == proto.PurposePublish {
		// The other connection of its link is already waiting for it.
		line = lineUnderWay
	}
	wire := s.meter.begin(arrival, line)
	if wire == nil {
		return false, arrival.refuseAsBusy()
	}
	cipher, err := crypto.AnswerAttach(wire, opening, session)
	wire.release()
	if err != nil {
		return false, err
	}
	var attach proto.Attach
	if err := cipher.Receive(arrival, &attach); err != nil {
		return false, err
	}
	attached := newPeer(arrival.frames, cipher, session.Heartbeat)
	attached.writers = s.writers
	key := halfKey{session.ID, attach.Link}
	if opening.Purpose == proto.PurposePublish {
		// The minion sends no messages on this connection, so it must not use the memory budget.
		attached.maxMessage = 0
		return s.offerHalf(key, attached, arrival.place)
	}
	attached.budget = s.budget
	publish := s.claimHalf(key)
	if publish == nil {
		return false, errUnpaired
	}
	s.lobby.leave(arrival.place)
	link := &MinionLink{previous: attach.Previous, spool: s.Spool}
	attached.minion = link
	link.join(attach.Link, session, attached, publish)
	s.serve(link)
	return true, nil
}

func (s *server) offerHalf(key halfKey, publish *peer, place *lobbyEntry) (kept bool, err error) {
	half := &halfLink{ready: make(chan *peer, 1), claimed: make(chan struct{})}
	s.mu.Lock()
	if s.halves[key] != nil {
		s.mu.Unlock()
		return false, errUnpaired
	}
	s.halves[key] = half
	s.mu.Unlock()

	if err = publish.cipher.Send(publish.frames, &proto.Attached{}); err != nil {
		half.ready <- nil
		s.takeHalf(key)
		return false, err
	}
	half.ready <- publish
	timer := time.NewTimer(proto.HandshakeTimeout)
	defer timer.Stop()
	select {
	case <-half.claimed:
		return true, nil
	case <-timer.C:
	case <-place.evicted:
	}
	if s.takeHalf(key) == nil {
		return true, nil // claimed at the last moment
	}
	return false, errUnpaired
}

func (s *server) takeHalf(key halfKey) *halfLink {
	s.mu.Lock()
	defer s.mu.Unlock()
	half := s.halves[key]
	delete(s.halves, key)
	return half
}

func (s *server) claimHalf(key halfKey) *peer {
	half := s.takeHalf(key)
	if half == nil {
		return nil
	}
	close(half.claimed)
	return <-half.ready
}

// serve asks the Authority to accept a link, and starts it. Only the link's two reader goroutines remain afterwards,
// since a master has thousands of links.
func (s *server) serve(link *MinionLink) {
	link.requests.hold()
	handle, refusal := s.Authority.Attach(link)
	if refusal != nil {
		// The link is closed next, whether or not this arrives.
		_ = link.requests.cipher.Send(link.requests.frames, &proto.Attached{Refusal: refusal})
		link.Close(refusal)
		return
	}
	link.start(handle)
	stopExpiry := link.expireWithSession()
	stopShutdown := context.AfterFunc(s.ctx, func() { link.Close(ErrStopping) })
	s.tasks.Add(1)
	context.AfterFunc(link.ctx, func() {
		defer s.tasks.Done()
		stopExpiry()
		stopShutdown()
		s.Authority.Detach(link, link.Wait())
	})
}
