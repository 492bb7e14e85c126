// Package config has the wheel function that shows some of the master's settings.
package config

import (
	"context"
	"maps"
	"slices"

	"brine/internal/function"
	"brine/internal/value"
	"brine/master/internal/runner"
	"brine/master/internal/store"
)

// Module returns the wheel module config.
func Module() runner.Module {
	return runner.Module{Authorise: authorise, Functions: runner.Functions{
		function.Define(function.Spec{
			Name: "config.values", Help: "Return the settings that dashboards need, and no others.",
			Traits: function.ReadOnly,
		}, values),
	}}
}

func authorise(host *runner.Host, _ *function.Spec, _ function.Args) error {
	if len(host.Caller.Identity().Roles) == 0 {
		return host.Calls.Gate.Deny(host.Caller, store.Audit{Action: "config.read"}, "read the master's settings")
	}
	return nil
}

// values lists each setting that it shows, so that a new one that holds a secret is never shown by accident.
func values(_ context.Context, host *runner.Host, _ *function.NoArgs) (value.Value, error) {
	settings := host.Calls.Config()
	shown := value.NewMap().
		Set("auto_accept", value.Bool(settings.AutoAccept)).
		Set("keep_jobs_seconds", value.Int(settings.KeepJobs.Seconds())).
		Set("publish_port", value.Int(settings.PublishPort)).
		Set("ret_port", value.Int(settings.RetPort)).
		Set("state_output", value.Text(settings.StateOutput)).
		Set("state_verbose", value.Bool(settings.StateVerbose)).
		Set("timeout", value.Float(settings.Timeout.Seconds())).
		Set("token_expire", value.Int(settings.TokenExpire.Seconds()))
	nodegroups := value.NewMap()
	// Nodegroups name minions, so they are only for those who see them all.
	if host.Caller.Sees().Everywhere() {
		for _, name := range slices.Sorted(maps.Keys(settings.Nodegroups)) {
			nodegroups.Set(name, value.Clone(settings.Nodegroups[name]))
		}
	}
	shown.Set("nodegroups", nodegroups)
	for name, setting := range settings.ForSaltGUI().All() {
		shown.Put(name, setting)
	}
	return shown, nil
}
