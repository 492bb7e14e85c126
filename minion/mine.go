package minion

import (
	"brine/minion/internal/modules/minemod"
	"brine/minion/internal/registry"
	"brine/minion/internal/scope"
)

func (h *host) registerMine(d *daemon, scopes func() *scope.Opener) {
	if d.uplink == nil {
		h.functions.Add(func() []registry.Function {
			return (&minemod.Module{Scopes: scopes(), Store: minemod.Local{Scopes: scopes()}}).Functions()
		}, "mine")
		return
	}
	d.mine = &minemod.Updater{
		Module: minemod.Module{Scopes: scopes(), Store: minemod.Master(d.uplink.Call)},
		Runner: h.runner, Attached: d.uplink.Attached, Life: d.ctx,
	}
	scopes().OnPillarChange(d.mine.Poke)
	h.functions.Add(d.mine.Functions, "mine")
}
