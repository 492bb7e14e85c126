// Package cache has the runners that return what minions last sent to the master. They ask no minion.
package cache

import (
	"context"

	"slices"

	"brine/internal/api"
	"brine/internal/function"
	"brine/internal/module/minequery"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/mine"
	"brine/master/internal/runner"
	minerunner "brine/master/internal/runner/mine"
	"brine/proto"
)

// Module returns the cache runners.
func Module() runner.Module {
	return runner.Module{Functions: runner.Functions{
		function.Define(function.Spec{
			Name: "cache.grains", Help: "Return the grains that minions last sent, also for those that are down.",
			Example: "'web*'", Traits: function.ReadOnly | function.ShowsGrains,
		}, cachedGrains),
		function.Define(function.Spec{
			Name: "cache.mine", Help: "Return all of the minions' entries in the mine.",
			Example: "'web*'", Traits: function.ReadOnly | function.ShowsMine,
		}, cachedMine),
	}}
}

func cachedGrains(ctx context.Context, host *runner.Host, args *runner.Target) (value.Value, error) {
	minions, err := host.Select(ctx, *args)
	if err != nil {
		return nil, err
	}
	all := value.NewMap()
	for id, grains := range host.Calls.VisibleGrains(host.Caller, func(id jobs.MinionID) bool {
		_, selected := slices.BinarySearch(minions, id)
		return selected
	}) {
		all.Set(string(id), grains)
	}
	return all, nil
}

func cachedMine(ctx context.Context, host *runner.Host, args *runner.Target) (value.Value, error) {
	size := 0
	return minerunner.ByMinion(ctx, host, *args, func(entry *mine.Entry) (value.Value, error) {
		if size += len(entry.Offer.Data); size > proto.MaxMineAnswer {
			return nil, api.Errorf(api.CodeInvalid, "%v", minequery.ErrTooLarge)
		}
		return value.Unpack(entry.Offer.Data)
	})
}
