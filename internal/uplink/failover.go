package uplink

import (
	"errors"
	"math/rand/v2"

	"brine/proto"
	"brine/transport"
)

func (u *Uplink) client() transport.Client {
	return transport.Client{Address: u.config.Addresses[u.chosen.Load()]}
}

func (u *Uplink) chooseAtRandom() (previous int32) {
	return u.chosen.Swap(rand.Int32N(int32(len(u.config.Addresses))))
}

// chooseNext reports whether a round of all the masters has ended. The wait comes only then,
// so when all are back from an outage, the one that has the session is the first to be asked.
func (u *Uplink) chooseNext() (roundEnded bool) {
	next := (u.chosen.Load() + 1) % int32(len(u.config.Addresses))
	u.chosen.Store(next)
	return next == u.home.Load()
}

// worthMoving says whether to try another master, which costs a sign-in. So a link that
// worked and merely broke is tried again, and so is a refusal that any master would give.
func worthMoving(fault error, worked bool) bool {
	if refusal, refused := errors.AsType[*proto.Refusal](fault); refused {
		return refusal.Code == proto.CodeUnavailable
	}
	return !worked || errors.Is(fault, transport.ErrSilent)
}
