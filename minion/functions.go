package minion

import (
	"context"
	"path/filepath"
	"sync"

	"brine/minion/internal/module"
	modules "brine/minion/internal/module/all"

	"brine/internal/config"
	"brine/internal/filetree"
	"brine/internal/value"
	"brine/minion/internal/fileclient"
	"brine/minion/internal/lifecycle"
	"brine/minion/internal/module/event"
	"brine/minion/internal/module/grains"
	"brine/minion/internal/module/key"
	"brine/minion/internal/module/pillar"
	"brine/minion/internal/module/saltutil"
	"brine/minion/internal/module/state"
	"brine/minion/internal/module/sys"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/registry"
	"brine/minion/internal/scope"
	"brine/proto"
)

// cacheDir is the file cache's name in the state folder.
const cacheDir = "files"

// register fills the table of functions. Without a daemon, d is empty.
func (h *host) register(d *daemon) {
	type functions = []registry.Function
	maxOutput := func() int64 { return h.config.Load().MaxOutputSize }
	fileClient := sync.OnceValue(func() *fileclient.Client { return h.newFileClient(d) })
	fetch := func(ctx context.Context, source string) (string, error) { return fileClient().Fetch(ctx, source) }
	var master fileclient.Server
	scopes := sync.OnceValue(func() *scope.Opener { return h.newScopes(master, fileClient) })
	if d.uplink != nil {
		master = d.obeyBlackout(scopes)
	}
	h.extensions = h.openExtensions(d, fileClient, scopes)
	d.fetchSecretsWith(scopes)
	all := &h.functions

	parts := modules.Parts{MaxOutput: maxOutput, Files: fileClient, Scopes: scopes}
	if d.restarter != nil {
		parts.Service.RestartSelf, parts.RestartLater = d.restarter.RestartService, d.restarter.RestartLater
	}
	var loaders []func() module.Module
	for _, entry := range modules.Modules(parts) {
		load := sync.OnceValue(entry.Load)
		loaders = append(loaders, load)
		all.Add(func() functions { return oldstate.ForRegistry(load().Functions) }, entry.Names...)
	}
	h.states = sync.OnceValue(func() (states module.States) {
		for _, load := range loaders {
			states = append(states, load().States...)
		}
		return states
	})
	all.Add(func() functions { return sys.Functions(all) }, "sys")
	all.Add(func() functions { return saltutil.Functions(d.pool) }, "saltutil")
	all.Add(h.extensions.Functions, "saltutil")
	all.Add(func() functions {
		list := h.extensions.Refreshing(grains.Functions(h.grains, h.staticGrains))
		if d.uplink == nil {
			return list
		}
		return d.syncingGrains(list)
	}, "grains", "saltutil")
	all.Add(func() functions {
		return key.Functions(filepath.Join(h.stateDir, keyFile), func() (proto.Fingerprint, error) {
			link, err := h.newUplink(nil, nil)
			if err != nil {
				return proto.Fingerprint{}, err
			}
			return link.MasterKey(), nil
		})
	}, "key")
	all.Add(func() functions { return lifecycle.Functions(d.restarter, fetch) }, "minion")
	all.Add(func() functions { return pillar.Functions(scopes()) }, "pillar", "saltutil")
	h.registerMine(d, scopes)
	events := event.Sender{Spool: d.events, Secrets: h.secrets}
	all.Add(func() functions { return events.Functions(scopes()) }, "event")
	all.Add(func() functions {
		return state.Functions(state.Options{Fire: events.StateResult, Scopes: scopes(), Extensions: h.extensions, States: h.states, StateDir: h.stateDir, MaxOutput: maxOutput})
	}, "state")
	h.registerSchedule(d, scopes)
	all.Extensions = func() registry.Extensions { return h.extensions.Current() }
	all.Withhold = func(name string) error { return h.config.Load().Modules.Withheld(name) }
}

// newScopes takes a nil master for a call without a daemon.
func (h *host) newScopes(master fileclient.Server, fileClient func() *fileclient.Client) *scope.Opener {
	options := scope.Options{
		ID: string(h.id), Config: h.config.Load, Grains: h.grains.All, Functions: &h.functions,
		Files: fileClient, Master: master, StateDir: h.stateDir, Secrets: h.secrets, Log: h.log, LateGrains: h.grains,
	}
	return scope.New(options)
}

// newFileClient reads the master's file_roots or, without a daemon, the minion's own.
func (h *host) newFileClient(d *daemon) *fileclient.Client {
	dir := filepath.Join(h.stateDir, cacheDir)
	if d.uplink == nil {
		roots := filetree.NewHiding(func() []config.FileRoot { return h.config.Load().FileRoots },
			func() filetree.Hidden { return filetree.Hidden{Ignore: h.config.Load().FileIgnore} })
		return fileclient.NewLocal(roots, dir, fileclient.CacheLimit)
	}
	return fileclient.New(fileclient.Remote(d.uplink), dir, fileclient.CacheLimit)
}

func (h *host) staticGrains() (*value.Map, error) {
	settings, _, err := h.loadConfig()
	return settings.Grains, err
}
