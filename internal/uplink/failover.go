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

// chooseNext selects the next master, and reports whether all have now been tried. The caller backs off only then, so
// after an outage of all masters the first one tried is the one that has the session.
func (u *Uplink) chooseNext() (roundEnded bool) {
	next := (u.chosen.Load() + 1) % int32(len(u.config.Addresses))
	u.chosen.Store(next)
	return next == u.home.Load()
}

// worthMoving reports whether to try another master, which costs a sign-in. The same master is tried again if a
// working link merely broke, or after a refusal that any master would give.
func worthMoving(fault error, worked bool) bool {
	if refusal, refused := errors.AsType[*proto.Refusal](fault); refused {
		return refusal.Code == proto.CodeUnavailable
	}
	return !worked || errors.Is(fault, transport.ErrSilent)
}
