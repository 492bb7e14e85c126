package lifecycle

import (
	"context"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/registry"
)

// Functions returns the minion.* functions. restarter is nil where there is no daemon.
func Functions(restarter *Restarter, fetch Fetcher) []registry.Function {
	return []registry.Function{
		{
			Spec: function.Spec{
				Name: "minion.restart", Traits: function.Urgent,
				Help: "Restart the minion, once its binary and configuration have passed a check and its jobs have ended. The new process answers.",
			},
			Run: func(ctx context.Context, call *registry.Call) (value.Value, error) {
				return restarter.restart(ctx, call, kindRestart)
			},
		},
		{
			Spec: function.Spec{
				Name: "minion.upgrade", Traits: function.Urgent,
				Help: "Replace the minion's binary and restart. The old one is put back if the new one does not sign in.",
				Params: []function.Param{
					{Name: "source", Type: function.Text, Required: true, Help: "An absolute path, or an https:// or salt:// URL."},
					{Name: "sha256", Type: function.Text, Required: true, Help: "The SHA-256 hash of the new binary."},
				},
				Options: []function.Param{
					{Name: "wait", Type: function.Number, Default: value.Int(defaultUpgradeWait), Help: "How many seconds the new binary has to sign in."},
				},
			},
			Run: func(ctx context.Context, call *registry.Call) (value.Value, error) {
				return restarter.upgrade(ctx, call, fetch)
			},
		},
	}
}
