// Package manage has the runners that say which minions are up, and which version each runs.
package manage

import (
	"context"
	"errors"
	"slices"
	"time"

	"brine/internal/api"
	"brine/internal/function"
	"brine/internal/value"
	"brine/internal/version"
	"brine/jobs"
	"brine/master/internal/runner"
)

// maxProbe is below the time after which a client takes the master for dead.
const maxProbe = 20 * time.Second

// Module returns the manage runners.
func Module() runner.Module {
	return runner.Module{Functions: runner.Functions{
		function.Define(function.Spec{
			Name: "manage.down", Help: "List the accepted minions that do not answer.",
			Example: "'web*' timeout=2", Traits: function.ReadOnly,
		}, listDown),
		function.Define(function.Spec{
			Name: "manage.status", Help: "List the accepted minions that answer, and those that do not.",
			Example: "os:Debian grain", Traits: function.ReadOnly,
		}, status),
		function.Define(function.Spec{
			Name: "manage.up", Help: "List the accepted minions that answer.",
			Example: "'web*'", Traits: function.ReadOnly,
		}, listUp),
		function.Define(function.Spec{
			Name: "manage.versions", Help: "Compare the minions' versions with the master's.",
			Example: "'web*'", Traits: function.ReadOnly,
		}, versions),
	}}
}

type probeArgs struct {
	runner.Target
	Timeout float64 `arg:"timeout,option" default:"5" help:"How many seconds a connected minion has to answer; more than 20 counts as 20."`
	Gather  float64 `arg:"gather_job_timeout,option" help:"Accepted for scripts written for Salt; there is no second wait."`
}

func (a *probeArgs) Check() error {
	if a.Timeout <= 0 {
		return errors.New("timeout must be more than 0")
	}
	return nil
}

func listUp(ctx context.Context, host *runner.Host, args *probeArgs) (value.Value, error) {
	up, _, err := probe(ctx, host, args)
	return value.TextList(up), err
}

func listDown(ctx context.Context, host *runner.Host, args *probeArgs) (value.Value, error) {
	_, down, err := probe(ctx, host, args)
	return value.TextList(down), err
}

func status(ctx context.Context, host *runner.Host, args *probeArgs) (value.Value, error) {
	up, down, err := probe(ctx, host, args)
	return value.NewMap().Set("up", value.TextList(up)).Set("down", value.TextList(down)), err
}

func probe(ctx context.Context, host *runner.Host, args *probeArgs) (up, down []jobs.MinionID, err error) {
	minions, err := host.Select(ctx, args.Target)
	if err != nil {
		return nil, nil, err
	}
	timeout := api.Seconds(min(args.Timeout, maxProbe.Seconds())).Duration()
	alive, err := host.Calls.Fleet.Probe(ctx, minions, timeout)
	if err != nil {
		return nil, nil, err
	}
	for i, id := range minions {
		if alive[i] {
			up = append(up, id)
		} else {
			down = append(down, id)
		}
	}
	return up, down, nil
}

func versions(ctx context.Context, host *runner.Host, args *runner.Target) (value.Value, error) {
	minions, err := host.Select(ctx, *args)
	if err != nil {
		return nil, err
	}
	groups := map[string]*value.Map{}
	report := value.NewMap()
	for _, status := range host.Calls.Fleet.Statuses() {
		if _, selected := slices.BinarySearch(minions, status.ID); !selected {
			continue
		}
		label, shown := "Up to date", value.TextOrBytes(status.Version)
		switch order := version.Compare(status.Version, version.Release); {
		case !status.Connected:
			label, shown = "Minion offline", value.Bool(false)
		case order < 0:
			label = "Minion requires update"
		case order > 0:
			label = "Minion newer than master"
		}
		if groups[label] == nil {
			groups[label] = value.NewMap()
			report.Set(label, groups[label])
		}
		groups[label].Set(string(status.ID), shown)
	}
	return report.Set("Master", value.Text(version.Release)), nil
}
