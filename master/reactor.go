package master

import (
	"context"
	"sync"

	"brine/internal/filetree"
	"brine/master/internal/operator"
	"brine/master/internal/reactor"
	"brine/master/internal/runner"
)

// startReactor has the master react to events from now on, until stop is called.
func (d *daemon) startReactor(calls *operator.Service, runners *runner.Executor, files *filetree.Tree) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	reactions := reactor.New(reactor.Config{
		Settings: d.config.Load, Events: d.events, Store: d.store, Gate: d.gate,
		Calls: calls, Runners: runners, Files: files, Node: d.node, Log: d.log,
	})
	var running sync.WaitGroup
	running.Go(func() { reactions.Run(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}
