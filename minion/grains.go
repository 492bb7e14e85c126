package minion

import (
	"context"

	declared "brine/internal/function"

	"brine/internal/value"
	"brine/minion/internal/registry"
	"brine/minion/internal/scope"
	"brine/proto"
)

// packGrains returns nil for grains that cannot be sent. The master then keeps the last ones.
func (d *daemon) packGrains() []byte {
	packed, err := value.Pack(scope.Minion(string(d.id), d.grains.All(), d.config.Load(), "", "").Declare())
	if err == nil {
		err = proto.CheckGrains(packed)
	}
	if err != nil {
		d.log.Error().Err(err).Msg("cannot send the grains to the master")
		return nil
	}
	return packed
}

func (d *daemon) sendGrainsUntilStopped() {
	for {
		select {
		case <-d.ctx.Done():
			return
		case <-d.grains.Changed():
			if d.uplink.Attached(d.ctx) == nil {
				d.sendGrains(d.ctx)
			}
		}
	}
}

// sendGrains tells the master now. If the link breaks, the next greeting does.
func (d *daemon) sendGrains(ctx context.Context) {
	d.sendingGrains.Lock()
	defer d.sendingGrains.Unlock()
	_, _ = d.uplink.CallOnce(ctx, &proto.Grains{Packed: d.packGrains(), Late: d.grains.Late()})
}

// syncingGrains makes functions that change grains return only once the master
// knows, so that the operator's next command can target by them.
func (d *daemon) syncingGrains(functions []registry.Function) []registry.Function {
	for i, function := range functions {
		if function.Is(declared.ReadOnly) {
			continue
		}
		functions[i].Run = func(ctx context.Context, call *registry.Call) (value.Value, error) {
			defer d.sendGrains(ctx)
			return function.Run(ctx, call)
		}
	}
	return functions
}
