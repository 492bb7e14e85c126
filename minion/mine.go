package minion

import (
	"brine/minion/internal/module/mine"
	"brine/minion/internal/registry"
	"brine/minion/internal/scope"
)

func (h *host) registerMine(d *daemon, scopes func() *scope.Opener) {
	if d.uplink == nil {
		h.functions.Add(func() []registry.Function {
			return (&mine.Module{Scopes: scopes(), Store: mine.Local{Scopes: scopes()}}).Functions()
		}, "mine")
		return
	}
	d.mine = &mine.Updater{
		Module: mine.Module{Scopes: scopes(), Store: mine.Master(d.uplink.Call)},
		Runner: h.runner, Attached: d.uplink.Attached, Life: d.ctx,
	}
	scopes().OnPillarChange(d.mine.Poke)
	h.functions.Add(d.mine.Functions, "mine")
}
