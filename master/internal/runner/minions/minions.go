// Package minions has the wheel function that lists the connected minions.
package minions

import (
	"context"

	"brine/internal/function"
	"brine/internal/value"
	"brine/master/internal/runner"
)

// Module returns the wheel module minions.
func Module() runner.Module {
	return runner.Module{
		Authorise: func(host *runner.Host, _ *function.Spec, _ function.Args) error {
			_, err := host.Calls.VisibleMinions(host.Caller)
			return err
		},
		Functions: runner.Functions{
			function.Define(function.Spec{
				Name: "minions.connected", Help: "List the minions that are connected.", Traits: function.ReadOnly,
			}, connected),
		},
	}
}

func connected(_ context.Context, host *runner.Host, _ *function.NoArgs) (value.Value, error) {
	minions, err := host.Calls.Minions(host.Caller)
	ids := value.NewList()
	for _, minion := range minions {
		if minion.Connected && minion.Syndic == nil {
			ids.Items = append(ids.Items, value.Text(minion.ID))
		}
	}
	return ids, err
}
