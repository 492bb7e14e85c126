package engine

import (
	"context"

	"brine/internal/language/sls"
)

// notifyListeners has each state react once if any that it listens to has changed. It does so
// after failhard too, since the next run would find nothing changed.
func (e *engine) notifyListeners(ctx context.Context, ordered []*sls.Chunk, states []*sls.State) {
	checked := map[*sls.Chunk]*sls.State{}
	for _, s := range states {
		checked[s.Chunk] = s
	}
	var listeners []*sls.State
	triggers := map[*sls.Chunk][]string{}
	for _, chunk := range ordered {
		for _, listen := range chunk.Listens {
			if result := e.done[listen.Target]; result == nil || !result.changed() || checked[listen.Listener] == nil {
				continue
			}
			if triggers[listen.Listener] == nil {
				listeners = append(listeners, checked[listen.Listener])
			}
			triggers[listen.Listener] = addName(triggers[listen.Listener], listen.Target.String())
		}
	}
	e.Progress.expect(len(listeners))
	for _, s := range listeners {
		label := &sls.Chunk{Module: s.Module, Function: "mod_watch", ID: "listener_" + s.ID, Name: s.Name, File: s.File}
		e.record(label, e.notify(ctx, label, e.newTurn(s, triggers[s.Chunk])))
	}
}

func (e *engine) notify(ctx context.Context, label *sls.Chunk, turn *turn) *outcome {
	switch {
	case ctx.Err() != nil:
		return cancelled()
	case turn.function.React == nil:
		return failure("%s cannot react to a change: use onchanges in place of listen", turn.function.Name)
	}
	defer e.Progress.begin(label)()
	turn.reacting = true
	return turn.retry(ctx)
}
