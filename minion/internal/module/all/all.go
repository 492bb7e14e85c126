// Package all is the one list of the minion's modules. A new module takes one line in Modules.
package all

import (
	"context"
	"os"

	shared "brine/internal/module/all"
	"brine/internal/value"
	"brine/minion/internal/extension"
	"brine/minion/internal/fileclient"
	grainstore "brine/minion/internal/grains"
	"brine/minion/internal/jobrun"
	"brine/minion/internal/lifecycle"
	"brine/minion/internal/module"
	"brine/minion/internal/module/account"
	"brine/minion/internal/module/alternatives"
	"brine/minion/internal/module/archive"
	"brine/minion/internal/module/cmd"
	"brine/minion/internal/module/cp"
	"brine/minion/internal/module/cron"
	"brine/minion/internal/module/disk"
	"brine/minion/internal/module/environ"
	"brine/minion/internal/module/event"
	"brine/minion/internal/module/file"
	"brine/minion/internal/module/git"
	"brine/minion/internal/module/grains"
	"brine/minion/internal/module/hosts"
	"brine/minion/internal/module/key"
	"brine/minion/internal/module/mine"
	"brine/minion/internal/module/minion"
	"brine/minion/internal/module/modulerun"
	"brine/minion/internal/module/network"
	"brine/minion/internal/module/pillar"
	"brine/minion/internal/module/pip"
	"brine/minion/internal/module/pkg"
	"brine/minion/internal/module/pkgrepo"
	"brine/minion/internal/module/ps"
	"brine/minion/internal/module/saltutil"
	"brine/minion/internal/module/schedule"
	"brine/minion/internal/module/service"
	"brine/minion/internal/module/ssh"
	"brine/minion/internal/module/state"
	"brine/minion/internal/module/status"
	"brine/minion/internal/module/sys"
	"brine/minion/internal/module/sysctl"
	"brine/minion/internal/module/system"
	"brine/minion/internal/module/test"
	"brine/minion/internal/module/timezone"
	"brine/minion/internal/registry"
	scheduler "brine/minion/internal/schedule"
	"brine/minion/internal/scope"
	"brine/minion/internal/system/mounts"
	"brine/minion/internal/system/packages"
	"brine/proto"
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
	return append(sharedModules(p),
		entry(account.Module, "user", "group"),
		entry(alternatives.Module, "alternatives"),
		entry(archive.Module, "archive"),
		entry(p.cmd, "cmd"),
		entry(p.cp, "cp"),
		entry(cron.Module, "cron"),
		entry(func() module.Module { return disk.Module(mounts.Host) }, "disk"),
		entry(environ.Module, "environ"),
		entry(func() module.Module { return event.Module(p.Events, get(p.Scopes)) }, "event"),
		entry(func() module.Module { return file.Module(file.Options{MaxOutput: p.MaxOutput}) }, "file", "ini"),
		entry(git.Module, "git"),
		entry(func() module.Module { return grains.Module(p.Grains, p.SendGrains) }, "grains"),
		entry(hosts.Module, "host"),
		entry(func() module.Module { return key.Module(p.KeyFile, p.MasterKey) }, "key"),
		entry(func() module.Module { return mine.Module(get(p.Scopes), p.Mine) }, "mine"),
		entry(func() module.Module { return minion.Module(get(p.Restarter), p.fetch) }, "minion"),
		entry(modulerun.Module, "module"),
		entry(network.Module, "network", "dig"),
		entry(func() module.Module { return pillar.Module(get(p.Scopes)) }, "pillar"),
		entry(pip.Module, "pip", "virtualenv"),
		entry(func() module.Module { return pkg.Module(packages.Open) }, "pkg"),
		entry(func() module.Module { return pkgrepo.Module(packages.Open, "") }, "pkgrepo"),
		entry(func() module.Module { return ps.Module(mounts.Host) }, "ps"),
		entry(p.saltutil, "saltutil"),
		entry(func() module.Module { return schedule.Module(get(p.Scheduler), p.ReloadSchedule) }, "schedule"),
		entry(func() module.Module { return service.Module(p.Service) }, "service"),
		entry(ssh.Module, "ssh_auth", "ssh_known_hosts"),
		entry(p.state, "state"),
		entry(func() module.Module { return status.Module(mounts.Host) }, "status"),
		entry(func() module.Module { return sys.Module(get(p.Registry)) }, "sys"),
		entry(sysctl.Module, "sysctl"),
		entry(system.Module, "system"),
		entry(test.Module, "test"),
		entry(timezone.Module, "timezone"),
	)
}

func (p Parts) cmd() module.Module {
	return cmd.Module(cmd.Options{
		MaxOutput: p.MaxOutput, TempDir: os.TempDir(), Fetch: p.fetch, Render: get(p.Scopes).Render,
	})
}

func (p Parts) cp() module.Module {
	return cp.Module(cp.Options{Files: get(p.Files), Scopes: get(p.Scopes), MaxOutput: p.MaxOutput})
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
