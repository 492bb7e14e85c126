// Package runners has the functions that run on the master itself, with the
// names and results of Salt's runners.
package runners

import (
	"context"
	"strings"

	"brine/internal/api"
	"brine/internal/function"
	"brine/internal/runnerspec"
	"brine/internal/suggest"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/fleet"
	"brine/master/internal/pillars"
	"brine/master/internal/store"
)

// Runners holds what the functions use, for one call.
type Runners struct {
	// Context ends when the caller has gone.
	Context context.Context
	Fleet   *fleet.Fleet
	Pillars *pillars.Service
	Store   store.JobReader
	Mine    Mine
	// SecretKeys is the setting of that name.
	SecretKeys []string
	// Match returns the accepted minions that a selection takes, and the ids that it names in vain.
	Match func(api.Selection) (selected []jobs.MinionID, missing []string, err error)
	// Grains unpacks a minion's grains as the caller may see them.
	Grains func(store.Grains) *value.Map
	// FindJob takes a job's id as an operator types it.
	FindJob func(jid string) (store.Summary, error)
}

func (r *Runners) implementation(name string) func(function.Args) (value.Value, error) {
	return map[string]func(function.Args) (value.Value, error){
		"cache.grains":       r.cachedGrains,
		"cache.mine":         r.cachedMine,
		"jobs.active":        r.activeJobs,
		"jobs.list_job":      r.listJob,
		"jobs.list_jobs":     r.listJobs,
		"jobs.lookup_jid":    r.lookupJob,
		"manage.down":        r.presence("down"),
		"manage.status":      r.presence(""),
		"manage.up":          r.presence("up"),
		"manage.versions":    r.versions,
		"mine.get":           r.mineGet,
		"mine.status":        r.mineStatus,
		"pillar.show_pillar": r.showPillar,
		"pillar.show_top":    r.showPillarTop,
	}[name]
}

// Run binds a call's words and runs its function.
func (r *Runners) Run(call jobs.Call) (value.Value, error) {
	if err := call.Validate(); err != nil {
		return nil, api.Errorf(api.CodeInvalid, "%v", err)
	}
	var names []string
	for _, spec := range runnerspec.All() {
		if names = append(names, spec.Name); spec.Name != call.Function {
			continue
		}
		args, err := spec.BindCall(call)
		if err != nil {
			return nil, api.Errorf(api.CodeInvalid, "%v", err)
		}
		return r.implementation(spec.Name)(args)
	}
	if nearest, found := suggest.Nearest(call.Function, names); found {
		return nil, api.Errorf(api.CodeInvalid, "'%s' is not available. The nearest runner is %s", call.Function, nearest)
	}
	return nil, api.Errorf(api.CodeInvalid, "'%s' is not available. `ctl doc --runners` lists those that are", call.Function)
}

func (r *Runners) selected(args function.Args) ([]jobs.MinionID, error) {
	selection := api.Selection{Target: args.Text("tgt"), TargetType: args.Text("tgt_type")}
	if selection.TargetType == "list" {
		// Salt takes a YAML list here. No id has a bracket or a quote.
		selection.Target = strings.NewReplacer("[", "", "]", "", `"`, "", "'", "").Replace(selection.Target)
	}
	selected, missing, err := r.Match(selection)
	if len(missing) > 0 {
		return nil, api.Errorf(api.CodeNotFound, "there is no accepted key for %.300q", missing[0])
	}
	return selected, err
}
