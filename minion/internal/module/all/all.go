// Package all is the one list of the minion's modules.
package all

import (
	"context"
	"slices"

	"brine/internal/value"
	"brine/minion/internal/extension"
	grainstore "brine/minion/internal/grains"
	"brine/minion/internal/jobrun"
	"brine/minion/internal/lifecycle"
	"brine/minion/internal/module/event"
	"brine/minion/internal/module/grains"
	"brine/minion/internal/module/key"
	"brine/minion/internal/module/mine"
	"brine/minion/internal/module/minion"
	"brine/minion/internal/module/modulerun"
	"brine/minion/internal/module/pillar"
	"brine/minion/internal/module/saltutil"
	"brine/minion/internal/module/schedule"
	"brine/minion/internal/module/state"
	"brine/minion/internal/module/sys"
	"brine/minion/internal/registry"
	scheduler "brine/minion/internal/schedule"
	"brine/proto"

	shared "brine/internal/module/all"
	"brine/minion/internal/fileclient"
	"brine/minion/internal/module"
	"brine/minion/internal/module/service"
	"brine/minion/internal/module/test"
	"brine/minion/internal/scope"
)

// Parts are what modules need of the minion. A module may not use one until it is called: for the catalog all are nil.
// A part that itself needs the modules is given as a function, which may be called from the time a module loads.
type Parts struct {
	MaxOutput func() int64
	Files     func() *fileclient.Client
	Scopes    func() *scope.Opener
	// Service is zero unless this is the daemon.
	Service service.Options

	StateDir, KeyFile string
	MasterKey         func() (proto.Fingerprint, error)
	Registry          func() *registry.Registry
	Extensions        func() *extension.Manager
	Grains            *grainstore.Store
	// StaticGrains reads the grains in the configuration again, and SendGrains tells the master of a change.
	StaticGrains func() (*value.Map, error)
	SendGrains   func(context.Context)

	// The rest are zero unless this is the daemon.
	Pool           func() *jobrun.Pool
	Restarter      func() *lifecycle.Restarter
	Scheduler      func() *scheduler.Scheduler
	ReloadSchedule schedule.Reloader
	Events         event.Sender
	Mine           mine.Master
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

// Modules returns every module, without loading any.
func Modules(p Parts) []module.Entry {
	return slices.Concat(sharedModules(p), fileModules(p), packageModules(p), hostModules(p), toolModules(p),
		userToolModules(p), coreModules(p))
}

// coreModules are those that work on the minion itself.
func coreModules(p Parts) []module.Entry {
	return []module.Entry{
		entry(test.Module, "test"),
		entry(modulerun.Module, "module"),
		entry(func() module.Module { return event.Module(p.Events, get(p.Scopes)) }, "event"),
		entry(func() module.Module { return grains.Module(p.Grains, p.SendGrains) }, "grains"),
		entry(func() module.Module { return key.Module(p.KeyFile, p.MasterKey) }, "key"),
		entry(func() module.Module { return mine.Module(get(p.Scopes), p.Mine) }, "mine"),
		entry(func() module.Module { return minion.Module(get(p.Restarter), p.fetch) }, "minion"),
		entry(func() module.Module { return pillar.Module(get(p.Scopes)) }, "pillar"),
		entry(func() module.Module { return schedule.Module(get(p.Scheduler), p.ReloadSchedule) }, "schedule"),
		entry(func() module.Module { return sys.Module(get(p.Registry)) }, "sys"),
		entry(p.saltutil, "saltutil"),
		entry(p.state, "state"),
	}
}

func (p Parts) saltutil() module.Module {
	return saltutil.Module(saltutil.Options{
		Pool: get(p.Pool), Scopes: get(p.Scopes), Extensions: get(p.Extensions),
		Grains: p.Grains, StaticGrains: p.StaticGrains, SendGrains: p.SendGrains,
	})
}

func (p Parts) state() module.Module {
	return state.Module(state.Options{
		Scopes: get(p.Scopes), Extensions: get(p.Extensions), StateDir: p.StateDir,
		MaxOutput: p.MaxOutput, Fire: p.Events.StateResult,
	})
}
