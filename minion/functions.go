package minion

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	"github.com/rs/zerolog"

	"brine/internal/config"
	"brine/internal/extfile"
	"brine/internal/filetree"
	"brine/internal/value"
	"brine/jobs"
	"brine/minion/internal/extension"
	"brine/minion/internal/fileclient"
	"brine/minion/internal/jobrun"
	"brine/minion/internal/lifecycle"
	"brine/minion/internal/module"
	"brine/minion/internal/module/all"
	"brine/minion/internal/module/event"
	"brine/minion/internal/proc"
	"brine/minion/internal/registry"
	"brine/minion/internal/schedule"
	"brine/minion/internal/scope"
	"brine/minion/internal/secrets"
)

// executor is what runs functions, in the daemon or in a call with --local.
type executor struct {
	functions  *registry.Registry
	scopes     *scope.Opener
	extensions *extension.Manager
}

// executorOptions are what differs between the daemon and a call with --local.
type executorOptions struct {
	// parts has SendGrains, and those that only a daemon has.
	parts all.Parts
	// newFiles is called when a file is first needed, with the folder of the cache.
	newFiles func(cache string) *fileclient.Client
	// extensionsDir is a name in the state folder.
	extensionsDir string
	// master, secrets and pillarChanged are nil without a daemon.
	master        fileclient.Server
	secrets       *secrets.Known
	pillarChanged func()
	log           zerolog.Logger
}

func (h *host) newExecutor(options executorOptions) *executor {
	e, parts := &executor{}, options.parts
	parts.StateDir, parts.KeyFile, parts.MasterKey = h.stateDir, filepath.Join(h.stateDir, keyFile), h.masterKey
	parts.Grains, parts.StaticGrains = h.grains, h.staticGrains
	parts.MaxOutput = func() int64 { return h.config.Load().MaxOutputSize }
	newFiles := options.newFiles
	parts.Files = sync.OnceValue(func() *fileclient.Client { return newFiles(filepath.Join(h.stateDir, cacheDir)) })
	// These three need the modules, and modules need them. No module loads before this function returns.
	parts.Registry = func() *registry.Registry { return e.functions }
	parts.Scopes = func() *scope.Opener { return e.scopes }
	parts.Extensions = func() *extension.Manager { return e.extensions }

	e.functions = registry.New(registry.Options{
		Modules:    all.Modules(parts),
		Extensions: func() registry.Extensions { return e.extensions.Current() },
		Disabled:   func() *config.Modules { return &h.config.Load().Modules },
	})
	e.scopes = scope.New(scope.Options{
		ID: string(h.id), Config: h.config.Load, Grains: h.grains.All, LateGrains: h.grains, StateDir: h.stateDir,
		Functions: e.functions, Files: parts.Files, Master: options.master, Secrets: options.secrets,
		PillarChanged: options.pillarChanged, Log: options.log,
	})
	e.extensions = extension.Open(extension.Options{
		ID: string(h.id), Dir: filepath.Join(h.stateDir, options.extensionsDir), Files: parts.Files, Scopes: e.scopes,
		Grains: h.grains, SendGrains: parts.SendGrains, IsBuiltIn: e.isBuiltIn, MaxOutput: parts.MaxOutput,
		Patience: extension.Patience, Log: options.log,
	})
	return e
}

func (e *executor) isBuiltIn(kind extfile.Kind, name string) bool {
	if kind == extfile.States {
		return slices.ContainsFunc(e.functions.BuiltInStates(), func(each module.State) bool {
			return each.Name == name
		})
	}
	return e.functions.BuiltIn(name) != nil
}

// checkCall returns why a call could not run, without running it.
func (e *executor) checkCall(call jobs.Call) error {
	called := e.functions.Get(call.Function)
	if called == nil {
		return e.functions.Unknown(call.Function)
	}
	_, err := called.BindCall(call)
	return err
}

// localExecutor reads the minion's own file_roots and pillar_roots, and tells no master anything.
func (h *host) localExecutor(log zerolog.Logger) *executor {
	return h.newExecutor(executorOptions{
		parts: all.Parts{SendGrains: func(context.Context) {}}, extensionsDir: localExtensionsDir, log: log,
		newFiles: func(cache string) *fileclient.Client {
			roots := filetree.NewHiding(func() []config.FileRoot { return h.config.Load().FileRoots },
				func() filetree.Hidden { return filetree.Hidden{Ignore: h.config.Load().FileIgnore} })
			return fileclient.NewLocal(roots, cache, fileclient.CacheLimit)
		},
	})
}

func (d *daemon) daemonExecutor(canRestart bool) *executor {
	parts := all.Parts{
		SendGrains: d.sendGrains, ReloadSchedule: d.reloadSchedule, Mine: d.uplink.Call,
		Events:    event.Sender{Spool: d.events, Secrets: d.secrets},
		Pool:      func() *jobrun.Pool { return d.pool },
		Restarter: func() *lifecycle.Restarter { return d.restarter },
		Scheduler: func() *schedule.Scheduler { return d.schedule },
	}
	if canRestart {
		parts.Service.RestartSelf = func(ctx context.Context, call *module.Call) (value.Value, error) {
			return d.restarter.RestartService(ctx, call)
		}
		parts.Service.RestartLater = func(ctx context.Context, tree *proc.Tree) error {
			return d.restarter.RestartLater(ctx, tree)
		}
	}
	return d.newExecutor(executorOptions{
		parts: parts, extensionsDir: extensionsDir, log: d.log,
		master: d.watchingPillar(), secrets: d.secrets, pillarChanged: d.pillarChanged,
		newFiles: func(cache string) *fileclient.Client {
			return fileclient.New(fileclient.Remote(d.uplink), cache, fileclient.CacheLimit)
		},
	})
}
