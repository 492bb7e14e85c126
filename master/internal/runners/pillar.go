package runners

import (
	"cmp"

	"brine/internal/api"
	"brine/internal/function"
	"brine/internal/pillar"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/fleet"
)

// pillarMinion takes any id, so that a pillar can be tried before its minion exists.
func (r *Runners) pillarMinion(args function.Args) pillar.Minion {
	minion := pillar.Minion{ID: args.Text("minion"), Grains: value.NewMap()}
	for _, cached := range r.Fleet.Grains() {
		if string(cached.ID) == minion.ID {
			minion = pillar.Declared(minion.ID, cmp.Or(fleet.UnpackGrains(cached.Packed), minion.Grains))
		}
	}
	for name, grain := range args.Keywords().All() {
		minion.Grains.Put(name, grain)
	}
	minion.SaltEnv, minion.PillarEnv = cmp.Or(args.Text("saltenv"), minion.SaltEnv), cmp.Or(args.Text("pillarenv"), minion.PillarEnv)
	return minion
}

func (r *Runners) showPillar(args function.Args) (value.Value, error) {
	if err := r.Fleet.CheckOwnPillar(jobs.MinionID(args.Text("minion"))); err != nil {
		return nil, api.Errorf(api.CodeInvalid, "%v: run this at the site", err)
	}
	data, err := r.Fleet.Pillars.Show(r.Context, r.pillarMinion(args))
	if err != nil {
		return nil, api.Errorf(api.CodeInvalid, "cannot render the pillar: %v", err)
	}
	return data, nil
}

func (r *Runners) showPillarTop(args function.Args) (value.Value, error) {
	if err := r.Fleet.CheckOwnPillar(jobs.MinionID(args.Text("minion"))); err != nil {
		return nil, api.Errorf(api.CodeInvalid, "%v: run this at the site", err)
	}
	entries, err := r.Fleet.Pillars.Top(r.Context, r.pillarMinion(args))
	if err != nil {
		return nil, api.Errorf(api.CodeInvalid, "cannot read the pillar's top file: %v", err)
	}
	envs := value.NewMap()
	for _, entry := range entries {
		names, found := envs.Get(entry.Env)
		if !found {
			names = value.NewList()
			envs.Set(entry.Env, names)
		}
		list := names.(*value.List)
		list.Items = append(list.Items, value.Text(entry.SLS))
	}
	return envs, nil
}
