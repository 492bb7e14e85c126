// Package saltutil has the functions that look after the minion itself: they list and stop its jobs,
// refresh its grains and pillar, and install its extensions.
package saltutil

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/extension"
	"brine/minion/internal/grains"
	"brine/minion/internal/jobrun"
	"brine/minion/internal/module"
	"brine/minion/internal/scope"
)

// Options are what the functions need from the minion.
type Options struct {
	// Pool is nil where there is no daemon.
	Pool       *jobrun.Pool
	Scopes     *scope.Opener
	Extensions *extension.Manager
	Grains     *grains.Store
	// StaticGrains reads the grains in the configuration again.
	StaticGrains func() (*value.Map, error)
	// SendGrains returns once the master knows the present grains.
	SendGrains func(context.Context)
}

// Module returns the functions.
func Module(o Options) module.Module {
	return module.Module{Functions: slices.Concat(o.jobFunctions(), o.syncFunctions(), module.Functions{
		function.Define(function.Spec{
			Name: "saltutil.refresh_grains", Help: "Read the grains again, from the host and the configuration.",
			Traits: function.Urgent,
		}, o.refreshGrains),
		function.Define(function.Spec{
			Name:   "saltutil.refresh_pillar",
			Help:   "Replace the minion's copy of its pillar, and return once that is done.",
			Traits: function.Urgent | function.EndsBlackout,
		}, o.refreshPillar),
	})}
}

type refreshGrainsArgs struct {
	RefreshPillar bool `arg:"refresh_pillar,option" help:"Accepted as in Salt; it has no effect."`
}

func (o Options) refreshGrains(ctx context.Context, call *module.Call, _ *refreshGrainsArgs) (value.Value, error) {
	defer o.SendGrains(ctx)
	static, err := o.StaticGrains()
	if err == nil {
		err = o.Grains.CheckStatic(static)
	}
	if err == nil {
		err = o.Grains.ReloadFile()
	}
	if err != nil {
		return nil, fmt.Errorf("the grains were not refreshed: %w", err)
	}
	o.Grains.SetStatic(static)
	o.Grains.Refresh()
	o.Grains.Resolve(ctx)
	outcome, err := o.Extensions.RefreshGrains(ctx, call.Tree)
	if len(outcome.Faults) > 0 {
		// This is not an error, because that would fail every state that has reload_grains.
		call.Retcode = 1
		return value.TextOrBytes(strings.Join(outcome.Faults, "\n")), err
	}
	return value.Bool(true), err
}

type refreshPillarArgs struct {
	Wait       bool    `arg:"wait" help:"Accepted as in Salt; it always waits."`
	Timeout    float64 `arg:"timeout" help:"Accepted as in Salt; it has no effect."`
	CleanCache bool    `arg:"clean_cache" help:"Accepted as in Salt; no cache can be stale."`
}

func (o Options) refreshPillar(ctx context.Context, call *module.Call, _ *refreshPillarArgs) (value.Value, error) {
	_, err := o.Scopes.FreshPillar(ctx, call, scope.Request{})
	return value.Bool(true), err
}
