package minion

import (
	"context"
	"path/filepath"
	"slices"

	"brine/internal/extfile"
	"brine/minion/internal/extension"
	"brine/minion/internal/fileclient"
	"brine/minion/internal/module"
	"brine/minion/internal/scope"
)

// Names in the state folder. Local calls have their own, or their file_roots would replace the master's extensions.
const (
	extensionsDir      = "extensions"
	localExtensionsDir = "extensions-local"
)

func (h *host) openExtensions(d *daemon, fileClient func() *fileclient.Client, scopes func() *scope.Opener) *extension.Manager {
	options := extension.Options{
		ID: string(h.id), Dir: filepath.Join(h.stateDir, localExtensionsDir), Files: fileClient, Scopes: scopes,
		Grains: h.grains, SendGrains: func(context.Context) {}, IsBuiltIn: h.isBuiltIn,
		MaxOutput: func() int64 { return h.config.Load().MaxOutputSize }, Patience: extension.Patience, Log: h.log,
	}
	if d.uplink != nil {
		options.Dir, options.SendGrains = filepath.Join(h.stateDir, extensionsDir), d.sendGrains
	}
	return extension.Open(options)
}

func (h *host) isBuiltIn(kind extfile.Kind, name string) bool {
	if kind == extfile.States {
		return slices.ContainsFunc(h.states(), func(f module.State) bool { return f.Name == name })
	}
	return h.functions.BuiltIn(name) != nil
}

// refreshExtendedGrains replaces the grains that were kept over a restart, after which the host may be another.
func (d *daemon) refreshExtendedGrains() {
	tree := d.runner.NewTree("grains")
	defer tree.Close()
	if _, err := d.extensions.RefreshGrains(d.ctx, tree); err != nil && d.ctx.Err() == nil {
		d.log.Error().Err(err).Msg("cannot refresh the grains of extensions")
	}
}
