package scope

import (
	"context"
	"errors"

	"brine/internal/value"
	"brine/proto"
)

// PeekPillar asks the master for the pillar and returns one key of it, or nil. The
// rest is not kept, so a minion that never uses its pillar has no memory of it.
func (o *Opener) PeekPillar(ctx context.Context, key string) (value.Value, error) {
	fetched, err := o.fetch(ctx, Minion(o.ID, o.Grains(), o.Config(), "", ""))
	if err != nil {
		return nil, err
	}
	return pillarKey(fetched, key)
}

// KeptPillar returns one key of the minion's copy, or nil. A subscriber to OnPillarChange may call it.
func (o *Opener) KeptPillar(key string) (value.Value, error) {
	kept := o.kept.Load()
	if kept == nil {
		return nil, errors.New("the minion has no copy of its pillar")
	}
	return pillarKey(kept.Pillar, key)
}

func pillarKey(packed *proto.Pillar, key string) (value.Value, error) {
	data, err := unpackMap(packed.Data)
	item, _ := data.Get(key)
	return item, err
}
