package master

import (
	"context"
	"sync"

	"brine/internal/filetree"
	"brine/master/internal/reactor"
)

// startReactor has the master react to events from now on, until stop is called.
func (d *daemon) startReactor(files filetree.Func) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	reactions := reactor.New(reactor.Config{
		Settings: d.config.Load, Events: d.events, Store: d.store, Gate: d.gate,
		Calls: d.newCalls(), Files: files, Node: d.node, Log: d.log,
	})
	var running sync.WaitGroup
	running.Go(func() { reactions.Run(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}
