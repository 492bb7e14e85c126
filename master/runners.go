package master

import (
	"context"
	"sync"

	"brine/internal/function"
	"brine/master/internal/operator"
	"brine/master/internal/runner"
	"brine/master/internal/runner/all"
)

// Describe returns the runners and the wheel functions, for the catalog.
func Describe() (runners, wheel []*function.Spec) {
	return all.Runners().Table().Specs(), all.Wheel().Table().Specs()
}

// startRunners returns what runs the master's own functions. stop interrupts those that are running.
func (d *daemon) startRunners(calls *operator.Service) (executor *runner.Executor, stop func()) {
	config := runner.Config{Calls: calls, Runners: all.Runners, Wheel: all.Wheel}
	if d.node != nil {
		config.MasterID = d.node.ID()
	}
	executor = runner.New(config)
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { executor.Serve(ctx) })
	return executor, func() {
		cancel()
		serving.Wait()
	}
}
