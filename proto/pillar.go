package proto

import (
	"errors"
	"fmt"
)

// MaxPillar bounds a minion's packed pillar.
const MaxPillar = 16 << 20

// maxParked bounds an encoded Pillar.
const maxParked = 2*MaxPillar + 1<<10

// Refusal codes that apply only to a PillarRequest.
const (
	// CodePillarFault means that the master cannot render the minion's pillar.
	CodePillarFault Code = "pillar_fault"
	// CodePillarHeld means that the pillar reads a grain whose change is not approved.
	CodePillarHeld Code = "pillar_held"
)

// PillarRequest asks for the Pillar of the session's minion.
type PillarRequest struct {
	// SaltEnv and PillarEnv are empty unless the minion or its job has chosen one.
	SaltEnv   string `msgpack:"saltenv,omitempty"`
	PillarEnv string `msgpack:"pillarenv,omitempty"`
	// Grains is a packed map.
	Grains []byte `msgpack:"grains"`
	// Late has the same meaning as Grains.Late.
	Late []string `msgpack:"late,omitempty"`
	// MayPark says that the minion can fetch a parked pillar: one that the master keeps to be read in chunks.
	MayPark bool `msgpack:"may_park,omitempty"`
	// ByApproved asks for the pillar that the approved grains give, which is never held.
	ByApproved bool `msgpack:"by_approved,omitempty"`
}

// Pillar is a minion's pillar, with the master's settings for state runs.
type Pillar struct {
	// Data and Settings are packed maps.
	Data     []byte `msgpack:"data"`
	Settings []byte `msgpack:"settings"`
	// Merging and MergeLists say how a job's own pillar is laid over Data.
	Merging    string `msgpack:"merging,omitempty"`
	MergeLists bool   `msgpack:"merge_lists,omitempty"`
	// Ticket, if set, says that the pillar is parked: the real Pillar has Size bytes, and is fetched with PillarRead.
	Ticket string `msgpack:"ticket,omitempty"`
	Size   int64  `msgpack:"size,omitempty"`
}

// PillarRead asks for a FileData with one FileChunk of a parked pillar. A read at its size releases it.
type PillarRead struct {
	Ticket string `msgpack:"ticket"`
	Offset int64  `msgpack:"offset"`
}

// Kind implements Message.
func (*PillarRead) Kind() Kind { return kindPillarRead }

func (r *PillarRead) validate() error {
	return errors.Join(checkLabels(r.Ticket), checkRange(r.Offset, 0, maxParked))
}

// Kind implements Message.
func (*PillarRequest) Kind() Kind { return kindPillarRequest }

// Kind implements Message.
func (*Pillar) Kind() Kind { return kindPillar }

func (r *PillarRequest) validate() error {
	if len(r.Grains) == 0 {
		return errors.New("the grains are missing")
	}
	return errors.Join(checkLabels(r.SaltEnv, r.PillarEnv), CheckGrains(r.Grains))
}

func (p *Pillar) validate() error {
	if max(len(p.Data), len(p.Settings)) > MaxPillar {
		return fmt.Errorf("a pillar or its settings are over the limit of %d bytes", MaxPillar)
	}
	return errors.Join(checkLabels(p.Merging, p.Ticket), checkRange(p.Size, 0, maxParked))
}
