package minion

import (
	"context"

	"brine/internal/value"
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

// sendGrains tells the master now. A failure can be ignored, since each sign-in carries the grains too.
func (d *daemon) sendGrains(ctx context.Context) {
	d.sendingGrains.Lock()
	defer d.sendingGrains.Unlock()
	_, _ = d.uplink.CallOnce(ctx, &proto.Grains{Packed: d.packGrains(), Late: d.grains.Late()})
}

// refreshExtendedGrains runs the grains extensions at the start, since their stored answers may be out of date.
func (d *daemon) refreshExtendedGrains() {
	tree := d.runner.NewTree("grains")
	defer tree.Close()
	if _, err := d.extensions.RefreshGrains(d.ctx, tree); err != nil && d.ctx.Err() == nil {
		d.log.Error().Err(err).Msg("cannot refresh the grains of extensions")
	}
}

func (d *daemon) rereadStaticGrains() error {
	static, err := d.staticGrains()
	if err == nil {
		err = d.grains.CheckStatic(static)
	}
	if err == nil {
		d.grains.SetStatic(static)
	}
	return err
}
