package transport

import (
	"math/rand/v2"
	"net"
	"time"

	"brine/crypto"
	"brine/proto"
)

func (s *server) signIn(guest visitor, opening *proto.Opening) error {
	wire := s.meter.begin(guest, lineSignIn)
	if wire == nil {
		return guest.turnAwayBusy()
	}
	applicant, err := crypto.AnswerSignIn(wire, opening, s.Authority.Keyring())
	wire.release()
	if err != nil {
		return err
	}
	var gone <-chan struct{}
	for {
		refusal, decided := s.Authority.Admit(applicant, guest.guard.RemoteAddr().String())
		_ = guest.guard.SetWriteDeadline(time.Now().Add(proto.HandshakeTimeout))
		if refusal == nil {
			return s.grant(guest, applicant)
		}
		if err := applicant.Refuse(guest, refusal); err != nil || refusal.Code != proto.CodePending {
			return err
		}
		if gone == nil {
			gone = s.watch(guest)
		}
		if !s.park(guest, applicant, refusal, decided, gone) {
			return nil
		}
	}
}

// watch returns a channel that is closed when a waiting applicant hangs up or
// speaks out of turn.
func (s *server) watch(guest visitor) <-chan struct{} {
	gone := make(chan struct{})
	_ = guest.guard.SetReadDeadline(time.Time{})
	s.tasks.Go(func() {
		_, _ = guest.guard.reader.Peek(1)
		close(gone)
	})
	return gone
}

// park keeps a pending applicant waiting, and reports whether it is still there at the decision.
func (s *server) park(guest visitor, applicant *crypto.Applicant, pending *proto.Refusal, decided, gone <-chan struct{}) bool {
	ticker := time.NewTicker(proto.PendingInterval)
	defer ticker.Stop()
	for {
		select {
		case <-decided:
			return true
		case <-gone:
			return false
		case <-ticker.C:
			s.lobby.renew(guest.place)
			_ = guest.guard.SetWriteDeadline(time.Now().Add(proto.HandshakeTimeout))
			if applicant.Refuse(guest, pending) != nil {
				return false
			}
		}
	}
}

func (s *server) grant(guest visitor, applicant *crypto.Applicant) error {
	terms := crypto.Terms{Lifetime: s.SessionLifetime - rand.N(s.SessionLifetime/10+1), Heartbeat: s.Heartbeat}
	if address, ok := s.Publish.Addr().(*net.TCPAddr); ok {
		terms.PublishPort = address.Port
	}
	wire := s.meter.begin(guest, lineUnderWay)
	if wire == nil {
		return ErrCrowded
	}
	defer wire.release()
	return applicant.Grant(wire, s.Sessions, terms)
}
