// Package scope gives a job what templates see: the minion's grains, pillar, configuration, files and functions.
//
// A minion has one Opener. Opener.Open returns a render.Scope for one call, and fetches the pillar if the call needs
// it and the copy in memory will not do. Opener.Jobs lets jobs run the functions of templates.
package scope

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"sync/atomic"

	"brine/minion/internal/module"

	"github.com/rs/zerolog"

	"brine/internal/config"
	"brine/internal/language/pillar"
	"brine/internal/language/render"
	shared "brine/internal/module/all"
	"brine/internal/value"
	"brine/minion/internal/fetch"
	"brine/minion/internal/fileclient"
	"brine/minion/internal/registry"
	"brine/minion/internal/secrets"
	"brine/proto"
)

// Folders in the state folder.
const (
	downloadDir = "downloads"
	// scratchDir is the cachedir of opts. Trees write there, so it is apart from the keys.
	scratchDir = "cache"
)

// Request says what a scope is for.
type Request struct {
	// Env and PillarEnv replace the configured saltenv and pillarenv, unless empty.
	Env, PillarEnv string
	// Pillar, if set, is laid over the minion's, for this scope only.
	Pillar *value.Map
	// FreshPillar has the pillar rendered anew, and NoPillar leaves it empty.
	FreshPillar, NoPillar bool
}

// Options are what scopes need from the minion.
type Options struct {
	ID     string
	Config func() *config.Minion
	// Grains returns the same map until the grains change.
	Grains func() *value.Map
	// LateGrains may be nil.
	LateGrains LateGrains
	Functions  *registry.Registry
	Files      func() *fileclient.Client
	// Master is nil under `minion call --local`.
	Master   fileclient.Server
	StateDir string
	// Secrets, if set, is told of every pillar.
	Secrets *secrets.Known
	// PillarChanged, if set, is called when a pillar arrives that differs from the minion's copy.
	// It must neither block nor open a scope.
	PillarChanged func()
	Log           zerolog.Logger
}

// Opener makes scopes. It is safe for any number of goroutines.
type Opener struct {
	Options
	templates render.Cache
	// kept is the minion's copy of its pillar. It is never written to disk.
	kept     atomic.Pointer[rendering]
	fetching chan struct{}
}

// New asks nothing of the master until a scope needs the pillar.
func New(options Options) *Opener {
	o := &Opener{Options: options, fetching: make(chan struct{}, 1)}
	if o.Master != nil && o.Secrets != nil {
		o.Master = o.learning(o.Master)
	}
	return o
}

// Open returns a scope whose Host runs functions within call's job. Opts has the
// settings in force, among them saltenv (None unless set), state_top, test and failhard.
// The caller closes the sources, which are the scope's Files.
func (o *Opener) Open(
	ctx context.Context, call *module.Call, request Request,
) (*render.Scope, *fetch.Sources, error) {
	settings := o.Config()
	minion := Minion(o.ID, o.namedGrains(ctx), settings, request.Env, request.PillarEnv)
	scope := &render.Scope{
		ID: o.ID, Grains: minion.Grains.Clone(), Pillar: value.NewMap(),
		Env: cmp.Or(minion.SaltEnv, fileclient.DefaultEnv),
		Opts: o.opts(settings, call).Set("saltenv", pillar.OrNone(minion.SaltEnv)).
			Set("pillarenv", pillar.OrNone(minion.PillarEnv)),
		Nodegroups: settings.Nodegroups, Cache: &o.templates, Log: o.Log, Functions: shared.Functions,
	}
	var packed *proto.Pillar
	var err error
	if !request.NoPillar {
		if packed, err = o.pillar(ctx, call, request); err == nil {
			o.Secrets.Lend(call.Job, request.Pillar)
			scope.Pillar, err = unpackPillar(packed, scope.Foreign().Unlabel(request.Pillar))
		}
	} else if last := o.kept.Load(); last != nil {
		packed = last.Pillar
	}
	if err == nil && packed != nil && o.Master != nil {
		err = takeSettings(scope, packed.Settings)
	}
	if err != nil {
		return nil, nil, err
	}
	if request.FreshPillar {
		// An error can be ignored: few trees use the folder, and one that does will report that it is missing.
		_ = os.Mkdir(filepath.Join(o.StateDir, scratchDir), 0o700)
	}
	sources := o.Sources()
	scope.Files, scope.Host = sources, &host{Opener: o, call: call, scope: scope}
	return scope, sources, nil
}

func (o *Opener) opts(settings *config.Minion, call *module.Call) *value.Map {
	cli, client := "salt-minion", "remote"
	if o.Master == nil {
		cli, client = "salt-call", "local"
	} else if call.Job.Origin != "" {
		cli = "salt-call"
	}
	return settings.Opts().Set("id", value.Text(o.ID)).
		Set("cachedir", value.TextOrBytes(filepath.Join(o.StateDir, scratchDir))).
		Set("__cli", value.Text(cli)).Set("file_client", value.Text(client))
}

// takeSettings puts the master's settings for state runs in the place of the minion's.
func takeSettings(scope *render.Scope, packed []byte) error {
	settings, err := unpackMap(packed)
	if err != nil {
		return err
	}
	for name, setting := range settings.All() {
		if own, _ := scope.Opts.Lookup(name); name != value.Text("failhard") || !value.Truthy(own) {
			scope.Opts.Put(name, setting)
		}
	}
	scope.Nodegroups = map[string]value.Value{}
	defined, _ := settings.Get("nodegroups")
	groups, _ := defined.(*value.Map)
	for name, definition := range groups.All() {
		scope.Nodegroups[value.Str(name)] = definition
	}
	return nil
}
