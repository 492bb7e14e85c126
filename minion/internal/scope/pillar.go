package scope

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"brine/minion/internal/module"

	"brine/internal/config"
	"brine/internal/language/pillar"
	"brine/internal/language/render"
	"brine/internal/language/render/budget"
	"brine/internal/target"
	"brine/internal/value"
	"brine/proto"
)

// rendering is a pillar, and whom it was rendered for. It stays packed, so each scope gets a copy.
type rendering struct {
	*proto.Pillar
	minion pillar.Minion
}

func (r *rendering) hasEnvsOf(minion pillar.Minion) bool {
	return r.minion.SaltEnv == minion.SaltEnv && r.minion.PillarEnv == minion.PillarEnv
}

// Minion returns whom the pillar is rendered for, given a job's own environments or "".
func Minion(id string, grains *value.Map, settings *config.Minion, env, pillarEnv string) pillar.Minion {
	env = cmp.Or(env, settings.SaltEnv)
	if pillarEnv == "" && settings.PillarEnvFromSaltEnv {
		pillarEnv = env
	}
	return pillar.Minion{ID: id, Grains: grains, SaltEnv: env, PillarEnv: cmp.Or(pillarEnv, settings.PillarEnv)}
}

// pillar returns the minion's copy if the request allows that and the grains have not changed since. Otherwise
// it asks for a new one. If the master holds that back until changed grains are approved, the copy is used after all.
func (o *Opener) pillar(ctx context.Context, call *module.Call, request Request) (*proto.Pillar, error) {
	needsFresh := request.FreshPillar || o.Master != nil && selectedByPillar(call)
	kept := func() *proto.Pillar {
		last := o.kept.Load()
		if needsFresh || last == nil ||
			last.minion != Minion(o.ID, o.Grains(), o.Config(), request.Env, request.PillarEnv) {
			return nil
		}
		return last.Pillar
	}
	if usable := kept(); usable != nil {
		return usable, nil
	}
	if o.Master != nil {
		// One at a time, so that an older pillar cannot replace a newer one.
		select {
		case o.fetching <- struct{}{}:
			defer func() { <-o.fetching }()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if usable := kept(); usable != nil {
			return usable, nil
		}
	}
	settings := o.Config()
	fresh := rendering{minion: Minion(o.ID, o.Grains(), settings, request.Env, request.PillarEnv)}
	var err error
	if o.Master != nil {
		fresh.Pillar, err = o.fetch(ctx, fresh.minion)
	} else {
		fresh.Pillar, err = o.renderLocally(ctx, call, settings, fresh.minion)
	}
	if last := o.kept.Load(); isHeld(err) && !needsFresh && last != nil && last.hasEnvsOf(fresh.minion) {
		return last.Pillar, nil
	}
	if err == nil && o.Master != nil && request.PillarEnv != "" {
		err = checkPillarEnv(fresh.Pillar, request.PillarEnv)
	}
	if err == nil && fresh.minion == Minion(o.ID, fresh.minion.Grains, settings, "", "") {
		o.keep(&fresh)
	}
	return fresh.Pillar, err
}

// selectedByPillar reports whether the master may have rendered the pillar to find the job's
// targets. The job must then see that pillar too, and not an older copy.
func selectedByPillar(call *module.Call) bool {
	switch kind := target.Kind(call.TargetType); kind {
	case target.Pillar, target.PillarPCRE, target.Nodegroup:
		return true
	case target.Compound:
		// This fails for a nodegroup, which only the master knows, and for a target that was too long to send.
		parsed, err := target.Parse(kind, call.Target, target.Options{})
		return err != nil || parsed.NeedsPillar()
	default:
		return false
	}
}

// keep makes a rendering the minion's copy of its pillar.
func (o *Opener) keep(fresh *rendering) {
	last := o.kept.Swap(fresh)
	if o.PillarChanged != nil && (last == nil || !slices.Equal(last.Data, fresh.Data)) {
		o.PillarChanged()
	}
}

// KeptPillarItem returns a key of the minion's copy of its pillar, or nil. It never asks the master.
func (o *Opener) KeptPillarItem(key string) value.Value {
	last := o.kept.Load()
	if last == nil || !bytes.Contains(last.Data, []byte(key)) {
		return nil
	}
	data, _ := unpackMap(last.Data)
	item, _ := data.Get(key)
	return item
}

// DropPillar forgets the minion's copy of its pillar. The next scope that needs one asks the master.
func (o *Opener) DropPillar() { o.kept.Store(nil) }

func (o *Opener) renderLocally(
	ctx context.Context, call *module.Call, settings *config.Minion, minion pillar.Minion,
) (*proto.Pillar, error) {
	data, err := pillar.Open(pillar.Options{
		Settings: &settings.States, Opts: o.opts(settings, call), Nodegroups: settings.Nodegroups,
		Base: settings.Pillar, Host: &host{Opener: o, call: call}, Cache: &o.templates, Log: o.Log,
	}).Render(ctx, minion)
	if err != nil {
		// Not wrapped, so that a file that the pillar lacks is not taken for one that the run lacks.
		return nil, errors.New("cannot render the pillar: " + err.Error())
	}
	return &proto.Pillar{Data: data, Merging: settings.PillarMerging, MergeLists: settings.PillarMergeLists}, nil
}

// unpackPillar lays override, which may be nil, over a pillar.
func unpackPillar(packed *proto.Pillar, override *value.Map) (*value.Map, error) {
	data, err := unpackMap(packed.Data)
	if err != nil || override.Len() == 0 {
		return data, err
	}
	return render.Merge(data, override, budget.MergeStrategy(packed.Merging), packed.MergeLists)
}

func unpackMap(packed []byte) (*value.Map, error) {
	unpacked, err := value.Unpack(packed)
	if data, ok := unpacked.(*value.Map); ok {
		return data, nil
	}
	return nil, errors.Join(errors.New("the master's pillar is not a map"), err)
}

// FreshPillar has the pillar rendered anew, for the environments of the request, and returns it.
func (o *Opener) FreshPillar(ctx context.Context, call *module.Call, request Request) (*value.Map, error) {
	request.FreshPillar = true
	opened, sources, err := o.Open(ctx, call, request)
	if err != nil {
		return nil, err
	}
	sources.Close()
	return opened.Pillar, nil
}
