// Package all is the one list of the minion's modules.
package all

import (
	"context"
	"slices"

	shared "brine/internal/module/all"
	"brine/minion/internal/fileclient"
	"brine/minion/internal/module"
	"brine/minion/internal/module/service"
	"brine/minion/internal/module/test"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/scope"
	"brine/minion/internal/states/hoststate/servicestate"
	"brine/minion/internal/states/toolstate/eventstate"
	"brine/minion/internal/states/toolstate/modulestate"
	"brine/minion/internal/states/toolstate/schedulestate"
	"brine/minion/internal/states/toolstate/teststate"
)

// Parts are what modules need of the minion. A module may not use one until it is called: for the catalog all are nil.
type Parts struct {
	MaxOutput func() int64
	Files     func() *fileclient.Client
	Scopes    func() *scope.Opener
	// Service is zero unless this is the daemon.
	Service      service.Options
	RestartLater servicestate.RestartLater
}

func (p Parts) fetch(ctx context.Context, source string) (string, error) {
	return p.Files().Fetch(ctx, source)
}

func entry(load func() module.Module, names ...string) module.Entry {
	return module.Entry{Load: load, Names: names}
}

// get returns a part, or nil if there is no minion.
func get[T any](part func() *T) *T {
	if part == nil {
		return nil
	}
	return part()
}

// sharedModules are those that templates run on the master too.
func sharedModules(p Parts) (entries []module.Entry) {
	for _, each := range shared.Modules() {
		load := func() module.Module { return module.Module{Functions: get(p.Scopes).Jobs(each.Load())} }
		entries = append(entries, entry(load, each.Name))
	}
	return entries
}

// Modules returns every module.
func Modules(p Parts) []module.Entry {
	return slices.Concat(sharedModules(p), fileModules(p), packageModules(p), hostModules(p), toolModules(p), userToolModules(p), []module.Entry{
		entry(test.Module, "test"),
		entry(func() module.Module {
			return module.Module{States: oldstate.States(slices.Concat(teststate.Functions(), modulestate.Functions(), schedulestate.Functions(), eventstate.Functions()))}
		}),
	})
}
