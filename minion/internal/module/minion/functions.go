// Package minion has the minion.* functions, which restart and upgrade the daemon. Package lifecycle does the work.
package minion

import (
	"context"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/lifecycle"
	"brine/minion/internal/module"
)

// Module returns the functions. restarter is nil where there is no daemon.
func Module(restarter *lifecycle.Restarter, fetch lifecycle.Fetcher) module.Module {
	restart := func(ctx context.Context, call *module.Call, _ *function.NoArgs) (value.Value, error) {
		return restarter.Restart(ctx, call)
	}
	upgrade := func(ctx context.Context, call *module.Call, args *upgradeArgs) (value.Value, error) {
		return restarter.Upgrade(ctx, call, lifecycle.Upgrade{
			Source: args.Source, SHA256: args.SHA256, Wait: args.Wait, Fetch: fetch,
		})
	}
	return module.Module{Functions: module.Functions{
		function.Define(function.Spec{
			Name: "minion.restart",
			Help: "Restart the minion, once its binary and configuration have passed a check " +
				"and its jobs have ended. The new process answers.",
			Traits: function.Urgent,
		}, restart),
		function.Define(function.Spec{
			Name: "minion.upgrade",
			Help: "Replace the minion's binary and restart. " +
				"The old one is put back if the new one does not sign in.",
			Example: "salt://bin/minion 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
			Traits:  function.Urgent,
		}, upgrade),
	}}
}

type upgradeArgs struct {
	Source string `arg:"source,required" help:"An absolute path, or an https:// or salt:// URL."`
	SHA256 string `arg:"sha256,required" help:"The SHA-256 hash of the new binary."`
	// The default is shorter than the master's default lost_after.
	Wait float64 `arg:"wait,option" default:"40" help:"How many seconds the new binary has to sign in."`
}
