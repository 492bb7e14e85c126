package operator

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"brine/internal/function"
	"brine/internal/redact"
	"brine/internal/secret"
	"brine/internal/target"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/declared"
	"brine/master/internal/gate"
	"brine/master/internal/store"
)

const (
	filterStride = 256
	// withheld stands in the place of a result for those who may only see how its job ended.
	withheld = "Your roles do not allow you to read what this function returned."
)

// view is the job store as one principal may see it. A job has only the targets where they may follow its
// function, and one that has none does not exist. Its arguments and results need the right to read it.
type view struct {
	all store.Store
	p   gate.Principal
	// secretKeys is the setting of that name.
	secretKeys []string
}

func (s *Service) jobsFor(p gate.Principal) store.JobReader {
	if p.IsAdmin() {
		return s.Store
	}
	return view{s.Store, p, s.Config().SecretKeys}
}

// visibility is what one principal may know of one job.
type visibility struct {
	// own is set for a runner's job that they started. follows and reads are then empty.
	own            bool
	follows, reads gate.Reach
}

func (s visibility) whole() bool               { return s.own || s.follows.Everywhere() }
func (s visibility) readsAll() bool            { return s.own || s.reads.Everywhere() }
func (s visibility) has(id jobs.MinionID) bool { return s.own || s.follows.Has(id) }

func (v view) visibility(job *jobs.Job) visibility {
	if job.TargetType == jobs.TargetMaster {
		runner, isRunner := strings.CutPrefix(job.Call.Function, "runner.")
		return visibility{own: v.p.Owns(job.Account) && (!isRunner || v.p.MayUseRunner(runner))}
	}
	return visibility{follows: v.p.Follows(job.Call.Function), reads: v.p.Reads(job.Call.Function)}
}

// shown returns a job as it may be described. targets are those that the caller follows. They
// are needed only if that is not all, or if the caller reads the function on some minions only.
func (v view) shown(job *jobs.Job, seen visibility, targets map[jobs.MinionID]jobs.Delivery) *jobs.Job {
	shown, ids := *job, slices.Sorted(maps.Keys(targets))
	if !seen.readsAll() && !slices.ContainsFunc(ids, seen.reads.Has) {
		shown.Call = jobs.Call{Function: job.Call.Function}
		if len(job.Call.Words) > 0 {
			shown.Call.Words = []string{secret.Hidden}
		}
	}
	switch {
	case v.p.Owns(job.Account) || job.Key.Origin != "":
	case !seen.whole():
		// The target as it was typed may name minions that the caller may not see. It is always replaced, since to
		// show it only when it names none would reveal that too.
		shown.Target, shown.TargetType = joinIDs(ids), string(target.List)
	case revealsPillar(v.p, job.TargetType, job.Target):
		shown.Target = secret.Hidden
	default:
		shown.Target = redact.Target(job, v.secretKeys)
	}
	return &shown
}

// revealsPillar reports whether a target, together with the minions that it took, tells p of their pillar.
func revealsPillar(p gate.Principal, kind, expression string) bool {
	byPillar := strings.Contains(kind, "pillar")
	if kind == string(target.Compound) {
		parsed, err := target.Parse(target.Compound, expression, target.Options{})
		// One with a nodegroup does not parse here, and its name tells nothing.
		byPillar = err == nil && parsed.NeedsPillar() || err != nil && strings.ContainsAny(expression, "IJ")
	}
	return byPillar && !p.Reads("pillar.items").Everywhere()
}

func (v view) narrow(summary store.Summary) (store.Summary, error) {
	job := summary.Job
	seen := v.visibility(job)
	if !seen.own && seen.follows.Nowhere() || job.Key.Origin != "" && !seen.has(job.Key.Origin) {
		return store.Summary{}, store.ErrNotFound
	}
	if seen.whole() && (seen.readsAll() || seen.reads.Nowhere()) {
		summary.Job = v.shown(job, seen, nil)
		return summary, nil
	}
	deliveries, err := v.all.Deliveries(job.Key)
	if err != nil {
		return store.Summary{}, err
	}
	open := v.narrowTargets(store.OpenJob{Job: job, Deliveries: deliveries}, seen)
	if len(open.Deliveries) == 0 {
		return store.Summary{}, store.ErrNotFound
	}
	summary.Job, summary.States = open.Job, map[jobs.State]int{}
	for _, delivery := range open.Deliveries {
		summary.States[delivery.State]++
	}
	return summary, nil
}

func (v view) narrowTargets(job store.OpenJob, seen visibility) store.OpenJob {
	maps.DeleteFunc(job.Deliveries, func(id jobs.MinionID, _ jobs.Delivery) bool { return !seen.has(id) })
	job.Job = v.shown(job.Job, seen, job.Deliveries)
	return job
}

func (v view) Job(key jobs.Key) (store.Summary, error) {
	summary, err := v.all.Job(key)
	if err != nil {
		return summary, err
	}
	return v.narrow(summary)
}

func (v view) Origins(id jobs.ID) ([]jobs.Key, error) {
	keys, err := v.all.Origins(id)
	return slices.DeleteFunc(keys, func(key jobs.Key) bool {
		_, err := v.Job(key)
		return err != nil
	}), err
}

func (v view) Jobs(query store.Query) error { return filterJobs(v.all, query, v.narrow) }

// filterJobs lists the jobs that keep does not answer with ErrNotFound. Unlike Visit, keep may use the store.
// It may look through the whole store: if it stopped sooner, other people's jobs would push the caller's out.
func filterJobs(from store.JobReader, query store.Query, keep func(store.Summary) (store.Summary, error)) error {
	for {
		var page []store.Summary
		err := from.Jobs(store.Query{
			Limit: filterStride, Before: query.Before, Unsettled: query.Unsettled,
			Visit: func(summary store.Summary) bool {
				page = append(page, summary)
				return true
			},
		})
		if err != nil || len(page) == 0 {
			return err
		}
		for _, summary := range page {
			query.Before = summary.Job.Key
			switch kept, err := keep(summary); {
			case errors.Is(err, store.ErrNotFound):
			case err != nil:
				return err
			case query.Visit(kept):
				if query.Limit--; query.Limit <= 0 {
					return nil
				}
			}
		}
	}
}

func (v view) Minions(key jobs.Key) ([]jobs.MinionID, error) {
	summary, err := v.all.Job(key)
	if err != nil {
		return nil, err
	}
	seen := v.visibility(summary.Job)
	minions, err := v.all.Minions(key)
	return slices.DeleteFunc(minions, func(id jobs.MinionID) bool { return !seen.has(id) }), err
}

func (v view) Targets(key jobs.Key, minions []jobs.MinionID) ([]store.Target, error) {
	summary, err := v.all.Job(key)
	if err != nil {
		return nil, err
	}
	seen := v.visibility(summary.Job)
	call := summary.Job.Call
	spec := declared.Function(call.Function)
	beyondViewer := v.p.WithoutViewer().Reads(call.Function)
	targets, err := v.all.Targets(key, minions)
	for i, each := range targets {
		switch {
		case !seen.has(each.Minion):
			return nil, store.ErrNotFound
		case !seen.own && !seen.reads.Has(each.Minion) && !each.Delivery.State.Open():
			targets[i].Return, targets[i].Truncated = value.PackText(withheld), 0
		case spec.Is(function.ShowsGrains) && each.Delivery.State == jobs.Succeeded && !beyondViewer.Has(each.Minion):
			targets[i].Return = redact.Grains(spec, call, each.Return, v.secretKeys)
		}
	}
	return targets, err
}

func (v view) Unsettled() (seen []store.OpenJob, err error) {
	all, err := v.all.Unsettled()
	for _, job := range all {
		if job = v.narrowTargets(job, v.visibility(job.Job)); len(job.Deliveries) > 0 {
			seen = append(seen, job)
		}
	}
	return seen, err
}

// readable returns those of a job's targets whose live output p may read.
func readable(p gate.Principal, job *jobs.Job, minions []jobs.MinionID) []jobs.MinionID {
	within, _ := p.Reads(job.Call.Function).Split(minions)
	return within
}
