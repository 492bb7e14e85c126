// Package pillar has the runners that render any minion's pillar on the master.
package pillar

import (
	"cmp"
	"context"

	"brine/internal/api"
	"brine/internal/function"
	"brine/internal/language/pillar"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/runner"
)

// Module returns the pillar runners.
func Module() runner.Module {
	const traits = function.ReadOnly | function.ShowsPillar
	return runner.Module{Functions: runner.Functions{
		function.Define(function.Spec{
			Name:    "pillar.show_pillar",
			Help:    "Render a minion's pillar on the master, and return it or the whole cause of its fault.",
			Example: "web1 os=Debian", Traits: traits,
		}, showPillar),
		function.Define(function.Spec{
			Name: "pillar.show_top", Help: "List the pillar files that the top files give to a minion.",
			Example: "web1", Traits: traits,
		}, showTop),
	}}
}

type showArgs struct {
	Minion    jobs.MinionID `arg:"minion" default:"*" help:"One id, which need not have a key."`
	SaltEnv   string        `arg:"saltenv" help:"In place of the minion's saltenv."`
	PillarEnv string        `arg:"pillarenv,option" help:"In place of the minion's pillarenv."`
	Grains    *value.Map    `arg:"grain,keywords" help:"Grains to lay over those that the minion last sent."`
}

// findMinion returns the minion with the caller's grains and environments in place of its own.
func findMinion(host *runner.Host, args *showArgs) (pillar.Minion, error) {
	if err := host.Calls.Fleet.CheckOwnPillar(args.Minion); err != nil {
		return pillar.Minion{}, api.Errorf(api.CodeInvalid, "%v: run this at the site", err)
	}
	minion, err := host.Calls.Pillars.Minion(args.Minion)
	if err != nil {
		return minion, err
	}
	for name, grain := range args.Grains.All() {
		minion.Grains.Put(name, grain)
		minion.Claims.Put(name, grain)
	}
	minion.SaltEnv = cmp.Or(args.SaltEnv, minion.SaltEnv)
	minion.PillarEnv = cmp.Or(args.PillarEnv, minion.PillarEnv)
	return minion, nil
}

func showPillar(ctx context.Context, host *runner.Host, args *showArgs) (value.Value, error) {
	minion, err := findMinion(host, args)
	if err != nil {
		return nil, err
	}
	data, err := host.Calls.Pillars.Show(ctx, minion)
	if err != nil {
		return nil, api.Errorf(api.CodeInvalid, "cannot render the pillar: %v", err)
	}
	return data, nil
}

func showTop(ctx context.Context, host *runner.Host, args *showArgs) (value.Value, error) {
	minion, err := findMinion(host, args)
	if err != nil {
		return nil, err
	}
	entries, err := host.Calls.Pillars.Top(ctx, minion)
	if err != nil {
		return nil, api.Errorf(api.CodeInvalid, "cannot read the pillar's top file: %v", err)
	}
	envs := value.NewMap()
	for _, entry := range entries {
		names, found := envs.Get(entry.Env)
		if !found {
			names = value.NewList()
			envs.Set(entry.Env, names)
		}
		list := names.(*value.List)
		list.Items = append(list.Items, value.Text(entry.SLS))
	}
	return envs, nil
}
