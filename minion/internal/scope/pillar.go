package scope

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"brine/internal/config"
	"brine/internal/pillar"
	"brine/internal/render"
	"brine/internal/value"
	"brine/minion/internal/registry"
	"brine/proto"
)

// rendering is a pillar, and whom it was rendered for. It stays packed, so each scope gets a copy.
type rendering struct {
	*proto.Pillar
	minion pillar.Minion
}

// Minion returns whom the pillar is rendered for, given a job's own environments or "".
func Minion(id string, grains *value.Map, settings *config.Minion, env, pillarEnv string) pillar.Minion {
	env = cmp.Or(env, settings.SaltEnv)
	if pillarEnv == "" && settings.PillarEnvFromSaltEnv {
		pillarEnv = env
	}
	return pillar.Minion{ID: id, Grains: grains, SaltEnv: env, PillarEnv: cmp.Or(pillarEnv, settings.PillarEnv)}
}

// OnPillarChange has notify called whenever the minion's pillar arrives and is not the one
// that it had. notify must neither block nor open a scope.
func (o *Opener) OnPillarChange(notify func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.subscribers = append(o.subscribers, notify)
}

// pillar returns the kept copy if that may serve and was rendered with the grains of now.
func (o *Opener) pillar(ctx context.Context, call *registry.Call, request Request) (*proto.Pillar, error) {
	kept := func() *proto.Pillar {
		last := o.kept.Load()
		if request.FreshPillar || last == nil || last.minion != Minion(o.ID, o.Grains(), o.Config(), request.Env, request.PillarEnv) {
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
	if err == nil && fresh.minion == Minion(o.ID, fresh.minion.Grains, settings, "", "") {
		o.keep(&fresh)
	}
	return fresh.Pillar, err
}

func (o *Opener) keep(fresh *rendering) {
	if last := o.kept.Swap(fresh); last != nil && slices.Equal(last.Data, fresh.Data) {
		return
	}
	o.mu.Lock()
	subscribers := o.subscribers
	o.mu.Unlock()
	for _, notify := range subscribers {
		notify()
	}
}

func (o *Opener) fetch(ctx context.Context, minion pillar.Minion) (*proto.Pillar, error) {
	if max(len(minion.SaltEnv), len(minion.PillarEnv)) > proto.MaxLabel {
		return nil, fmt.Errorf("the name of an environment has at most %d bytes", proto.MaxLabel)
	}
	grains, err := value.Pack(minion.Grains)
	if err = cmp.Or(err, proto.CheckGrains(grains)); err != nil {
		return nil, fmt.Errorf("cannot ask for the pillar: %w", err)
	}
	reply, err := o.Master(ctx, &proto.PillarRequest{SaltEnv: minion.SaltEnv, PillarEnv: minion.PillarEnv, Grains: grains})
	if refusal, ok := errors.AsType[*proto.Refusal](err); ok && refusal.Code == proto.CodePillarFault {
		return nil, refusal
	} else if err != nil {
		return nil, fmt.Errorf("cannot get the pillar from the master: %w", err)
	}
	fetched, ok := reply.(*proto.Pillar)
	if !ok {
		return nil, fmt.Errorf("the master replied with a %T for the pillar", reply)
	}
	return fetched, nil
}

func (o *Opener) renderLocally(ctx context.Context, call *registry.Call, settings *config.Minion, minion pillar.Minion) (*proto.Pillar, error) {
	data, err := pillar.Open(pillar.Options{
		Settings: &settings.States, Opts: o.opts(settings, call), Nodegroups: settings.Nodegroups, Base: settings.Pillar,
		Host: &host{Opener: o, call: call}, Cache: &o.templates, Log: o.Log,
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
	return render.Merge(data, override, render.MergeStrategy(packed.Merging), packed.MergeLists)
}

func unpackMap(packed []byte) (*value.Map, error) {
	unpacked, err := value.Unpack(packed)
	if data, ok := unpacked.(*value.Map); ok {
		return data, nil
	}
	return nil, errors.Join(errors.New("the master's pillar is not a map"), err)
}
