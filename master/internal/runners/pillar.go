package runners

import (
	"cmp"

	"brine/internal/api"
	"brine/internal/function"
	"brine/internal/language/pillar"
	"brine/internal/value"
	"brine/jobs"
)

// pillarMinion lays the operator's grains and environments over the minion's.
func (r *Runners) pillarMinion(args function.Args) (pillar.Minion, error) {
	id := jobs.MinionID(args.Text("minion"))
	if err := r.Fleet.CheckOwnPillar(id); err != nil {
		return pillar.Minion{}, api.Errorf(api.CodeInvalid, "%v: run this at the site", err)
	}
	minion, err := r.Pillars.Minion(id)
	if err != nil {
		return minion, err
	}
	for name, grain := range args.Keywords().All() {
		minion.Grains.Put(name, grain)
		minion.Claims.Put(name, grain)
	}
	minion.SaltEnv = cmp.Or(args.Text("saltenv"), minion.SaltEnv)
	minion.PillarEnv = cmp.Or(args.Text("pillarenv"), minion.PillarEnv)
	return minion, nil
}

func (r *Runners) showPillar(args function.Args) (value.Value, error) {
	minion, err := r.pillarMinion(args)
	if err != nil {
		return nil, err
	}
	data, err := r.Pillars.Show(r.Context, minion)
	if err != nil {
		return nil, api.Errorf(api.CodeInvalid, "cannot render the pillar: %v", err)
	}
	return data, nil
}

func (r *Runners) showPillarTop(args function.Args) (value.Value, error) {
	minion, err := r.pillarMinion(args)
	if err != nil {
		return nil, err
	}
	entries, err := r.Pillars.Top(r.Context, minion)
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
