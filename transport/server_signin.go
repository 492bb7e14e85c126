package transport

import (
	"math/rand/v2"
	"net"
	"time"

	"brine/crypto"
	"brine/proto"
)

func (s *server) signIn(arrival newConn, opening *proto.Opening) error {
	wire := s.meter.begin(arrival, lineSignIn)
	if wire == nil {
		return arrival.refuseAsBusy()
	}
	applicant, err := crypto.AnswerSignIn(wire, opening, s.Authority.Keyring())
	wire.release()
	if err != nil {
		return err
	}
	var gone <-chan struct{}
	for {
		refusal, decided := s.Authority.Admit(applicant, arrival.guard.RemoteAddr().String())
		_ = arrival.guard.SetWriteDeadline(time.Now().Add(proto.HandshakeTimeout))
		if refusal == nil {
			return s.grant(arrival, applicant)
		}
		if err := applicant.Refuse(arrival, refusal); err != nil || refusal.Code != proto.CodePending {
			return err
		}
		if gone == nil {
			gone = s.watch(arrival)
		}
		if !s.park(arrival, applicant, refusal, decided, gone) {
			return nil
		}
	}
}

// watch returns a channel that is closed when a waiting applicant disconnects or sends something unexpected.
func (s *server) watch(arrival newConn) <-chan struct{} {
	gone := make(chan struct{})
	_ = arrival.guard.SetReadDeadline(time.Time{})
	s.tasks.Go(func() {
		_, _ = arrival.guard.reader.Peek(1)
		close(gone)
	})
	return gone
}

// park holds the connection of a pending applicant open, and reports whether it is still open at the decision.
func (s *server) park(
	arrival newConn, applicant *crypto.Applicant, pending *proto.Refusal, decided, gone <-chan struct{},
) bool {
	ticker := time.NewTicker(proto.PendingInterval)
	defer ticker.Stop()
	for {
		select {
		case <-decided:
			return true
		case <-gone:
			return false
		case <-ticker.C:
			s.lobby.renew(arrival.place)
			_ = arrival.guard.SetWriteDeadline(time.Now().Add(proto.HandshakeTimeout))
			if applicant.Refuse(arrival, pending) != nil {
				return false
			}
		}
	}
}

func (s *server) grant(arrival newConn, applicant *crypto.Applicant) error {
	terms := crypto.Terms{Lifetime: s.SessionLifetime - rand.N(s.SessionLifetime/10+1), Heartbeat: s.Heartbeat}
	if address, ok := s.Publish.Addr().(*net.TCPAddr); ok {
		terms.PublishPort = address.Port
	}
	wire := s.meter.begin(arrival, lineUnderWay)
	if wire == nil {
		return ErrCrowded
	}
	defer wire.release()
	return applicant.Grant(wire, s.Sessions, terms)
}
