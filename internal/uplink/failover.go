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

// chooseNext tries every other master before any comes again.
func (u *Uplink) chooseNext() { u.chosen.Store((u.chosen.Load() + 1) % int32(len(u.config.Addresses))) }

// worthMoving says whether to try another master, which costs a sign-in. So a link that
// worked and merely broke is tried again, and so is a refusal that any master would give.
func worthMoving(fault error, worked bool) bool {
	if refusal, refused := errors.AsType[*proto.Refusal](fault); refused {
		return refusal.Code == proto.CodeUnavailable
	}
	return !worked || errors.Is(fault, transport.ErrSilent)
}
