package scope

import (
	"context"

	"brine/internal/value"
)

// PeekPillar asks the master for the pillar and returns one key of it, or nil. The pillar becomes the
// minion's copy only if it has the key keepFor, so a minion that never uses it has no memory of it.
func (o *Opener) PeekPillar(ctx context.Context, key, keepFor string) (value.Value, error) {
	select {
	case o.fetching <- struct{}{}:
		defer func() { <-o.fetching }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	minion := Minion(o.ID, o.namedGrains(ctx), o.Config(), "", "")
	fetched, err := o.fetch(ctx, minion)
	if err != nil {
		return nil, err
	}
	data, err := unpackMap(fetched.Data)
	if _, wanted := data.Get(keepFor); wanted {
		o.keep(&rendering{fetched, minion})
	}
	item, _ := data.Get(key)
	return item, err
}
