package minion

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"brine/internal/config"
	"brine/internal/fileroots"
	"brine/internal/value"
	"brine/minion/internal/files"
	"brine/minion/internal/lifecycle"
	"brine/minion/internal/modules/account"
	"brine/minion/internal/modules/cmd"
	"brine/minion/internal/modules/cp"
	"brine/minion/internal/modules/eventmod"
	"brine/minion/internal/modules/file"
	"brine/minion/internal/modules/grainsmod"
	hostmod "brine/minion/internal/modules/host"
	"brine/minion/internal/modules/keymod"
	"brine/minion/internal/modules/pillarmod"
	"brine/minion/internal/modules/pkg"
	"brine/minion/internal/modules/saltutil"
	"brine/minion/internal/modules/service"
	"brine/minion/internal/modules/statemod"
	"brine/minion/internal/modules/sysmod"
	"brine/minion/internal/modules/testmod"
	"brine/minion/internal/registry"
	"brine/minion/internal/scope"
	"brine/minion/internal/state"
	"brine/minion/internal/states/filestate"
	"brine/minion/internal/states/hoststate"
	"brine/minion/internal/states/toolstate"
	"brine/proto"
)

// cacheDir is the file cache's name in the state folder.
const cacheDir = "files"

// register fills the table of functions. Without a daemon, d is empty.
func (h *host) register(d *daemon) {
	type functions = []registry.Function
	maxOutput := func() int64 { return h.config.Load().MaxOutputSize }
	fileClient := sync.OnceValue(func() *files.Client { return h.newFileClient(d) })
	fetch := func(ctx context.Context, source string) (string, error) { return fileClient().Fetch(ctx, source) }
	var master files.Server
	scopes := sync.OnceValue(func() *scope.Opener { return h.newScopes(master, fileClient) })
	if d.uplink != nil {
		master = d.obeyBlackout(scopes)
	}
	h.extensions = h.openExtensions(d, fileClient, scopes)
	d.fetchSecretsWith(scopes)
	all := &h.functions

	all.Add(testmod.Functions, "test")
	all.Add(func() functions { return sysmod.Functions(all) }, "sys")
	all.Add(func() functions {
		return cmd.Functions(cmd.Options{MaxOutput: maxOutput, TempDir: os.TempDir(), Fetch: fetch, Render: scopes().Render})
	}, "cmd")
	all.Add(func() functions {
		return cp.Functions(cp.Options{Files: fileClient(), Scopes: scopes(), MaxOutput: maxOutput})
	}, "cp")
	all.Add(func() functions { return saltutil.Functions(d.pool) }, "saltutil")
	all.Add(h.extensions.Functions, "saltutil")
	all.Add(func() functions {
		list := h.extensions.Refreshing(grainsmod.Functions(h.grains, h.staticGrains))
		if d.uplink == nil {
			return list
		}
		return d.syncingGrains(list)
	}, "grains", "saltutil")
	all.Add(func() functions {
		return keymod.Functions(filepath.Join(h.stateDir, keyFile), func() (proto.Fingerprint, error) {
			link, err := h.newUplink(nil, nil)
			if err != nil {
				return proto.Fingerprint{}, err
			}
			return link.MasterKey(), nil
		})
	}, "key")
	all.Add(func() functions { return lifecycle.Functions(d.restarter, fetch) }, "minion")
	all.Add(func() functions {
		var options service.Options
		if d.restarter != nil {
			options.RestartSelf = d.restarter.RestartService
		}
		return service.Functions(options)
	}, "service")
	all.Add(pkg.Functions, "pkg")
	all.Add(account.Functions, "user", "group")
	all.Add(func() functions { return file.Functions(file.Options{MaxOutput: maxOutput}) }, "file")
	all.Add(hostmod.Functions, "status", "disk", "network", "ps", "system", "environ", "alternatives", "dig")

	all.Add(func() functions { return pillarmod.Functions(scopes()) }, "pillar", "saltutil")
	h.registerMine(d, scopes)
	events := eventmod.Sender{Spool: d.events, Secrets: h.secrets}
	all.Add(func() functions { return events.Functions(scopes()) }, "event")
	all.Add(func() functions {
		states := stateFunctions
		if d.restarter != nil {
			states = func() []state.Function { return statesWith(hoststate.DaemonFunctions(d.restarter.RestartLater)) }
		}
		return statemod.Functions(statemod.Options{Fire: events.StateResult, Scopes: scopes(), Extensions: h.extensions, States: states, StateDir: h.stateDir, MaxOutput: maxOutput})
	}, "state")
	h.registerSchedule(d, scopes)
	// Last, since it leaves out the names that are taken by now.
	taken := *all
	all.Add(func() functions { return scopes().TemplateFunctions(&taken) }, scope.Modules()...)
	all.Extensions = func() registry.Extensions { return h.extensions.Current() }
	all.Withhold = func(name string) error { return h.config.Load().Modules.Withheld(name) }
}

func stateFunctions() []state.Function { return statesWith(hoststate.Functions()) }

func statesWith(hostStates []state.Function) []state.Function {
	return slices.Concat(filestate.Functions(), hostStates, toolstate.Functions())
}

// newScopes takes a nil master for a call without a daemon.
func (h *host) newScopes(master files.Server, fileClient func() *files.Client) *scope.Opener {
	options := scope.Options{
		ID: string(h.id), Config: h.config.Load, Grains: h.grains.All, Functions: &h.functions,
		Files: fileClient, Master: master, StateDir: h.stateDir, Secrets: h.secrets, Log: h.log, LateGrains: h.grains,
	}
	return scope.New(options)
}

// newFileClient reads the master's file_roots or, without a daemon, the minion's own.
func (h *host) newFileClient(d *daemon) *files.Client {
	dir := filepath.Join(h.stateDir, cacheDir)
	if d.uplink == nil {
		roots := fileroots.NewHiding(func() []config.FileRoot { return h.config.Load().FileRoots },
			func() fileroots.Hidden { return fileroots.Hidden{Ignore: h.config.Load().FileIgnore} })
		return files.NewLocal(roots, dir, files.CacheLimit)
	}
	return files.New(files.Remote(d.uplink), dir, files.CacheLimit)
}

func (h *host) staticGrains() (*value.Map, error) {
	settings, _, err := h.loadConfig()
	return settings.Grains, err
}
