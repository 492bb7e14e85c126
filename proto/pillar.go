package proto

import (
	"errors"
	"fmt"
)

// MaxPillar bounds a minion's packed pillar.
const MaxPillar = 16 << 20

// CodePillarFault means that the master cannot render the minion's pillar.
const CodePillarFault Code = "pillar_fault"

// PillarRequest asks for the Pillar of the session's minion.
type PillarRequest struct {
	// SaltEnv and PillarEnv are empty unless the minion or its job has chosen one.
	SaltEnv   string `msgpack:"saltenv,omitempty"`
	PillarEnv string `msgpack:"pillarenv,omitempty"`
	// Grains is a packed map.
	Grains []byte `msgpack:"grains"`
}

// Pillar is a minion's pillar, with the master's settings for state runs.
type Pillar struct {
	// Data and Settings are packed maps.
	Data     []byte `msgpack:"data"`
	Settings []byte `msgpack:"settings"`
	// Merging and MergeLists say how a job's own pillar is laid over Data.
	Merging    string `msgpack:"merging,omitempty"`
	MergeLists bool   `msgpack:"merge_lists,omitempty"`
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
	return checkLabels(p.Merging)
}
