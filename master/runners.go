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

// startRunners returns what runs the master's own functions. serving ends when the master begins to stop, and
// stop then interrupts the functions that are still running.
func (d *daemon) startRunners(serving context.Context, calls *operator.Service) (executor *runner.Executor, stop func()) {
	config := runner.Config{
		Calls: calls, Runners: all.Runners, Wheel: all.Wheel,
		Stopping: func() bool { return serving.Err() != nil },
	}
	if d.node != nil {
		config.MasterID = d.node.ID()
	}
	executor = runner.New(config)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { executor.Serve(ctx) })
	return executor, func() {
		cancel()
		running.Wait()
	}
}
