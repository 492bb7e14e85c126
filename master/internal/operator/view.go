package operator

import (
	"errors"
	"maps"
	"slices"

	"brine/internal/target"
	"brine/jobs"
	"brine/master/internal/gate"
	"brine/master/internal/store"
)

const (
	filterStride = 256
	// maxFiltered bounds the jobs whose targets one listing looks through.
	maxFiltered = 20_000
)

// view is the job store as one principal may see it: a job has only the targets
// where they may read its function, and one that has none does not exist.
type view struct {
	all store.Store
	p   gate.Principal
}

func (s *Service) jobsFor(p gate.Principal) store.JobReader {
	if p.IsAdmin() {
		return s.Store
	}
	return view{s.Store, p}
}

// sight says whether a job is seen whole, or else on which targets.
func (v view) sight(job *jobs.Job) (whole bool, reach gate.Reach) {
	if job.TargetType == targetMaster {
		return job.Account == v.p.Account(), gate.Reach{}
	}
	reach = v.p.Reads(job.Call.Function)
	return reach.Everywhere(), reach
}

func (v view) narrow(summary store.Summary) (store.Summary, error) {
	whole, reach := v.sight(summary.Job)
	if whole {
		return summary, nil
	}
	if reach.Nowhere() {
		return store.Summary{}, store.ErrNotFound
	}
	deliveries, err := v.all.Deliveries(summary.Job.Key)
	if err != nil {
		return store.Summary{}, err
	}
	open := narrowTargets(store.OpenJob{Job: summary.Job, Deliveries: deliveries}, reach)
	if len(open.Deliveries) == 0 {
		return store.Summary{}, store.ErrNotFound
	}
	summary.Job, summary.States = open.Job, map[jobs.State]int{}
	for _, delivery := range open.Deliveries {
		summary.States[delivery.State]++
	}
	return summary, nil
}

func narrowTargets(job store.OpenJob, reach gate.Reach) store.OpenJob {
	before := len(job.Deliveries)
	maps.DeleteFunc(job.Deliveries, func(id jobs.MinionID, _ jobs.Delivery) bool { return !reach.Has(id) })
	if len(job.Deliveries) < before {
		// The target as it was typed may name the others.
		shown := *job.Job
		shown.Target, shown.TargetType = joinIDs(slices.Sorted(maps.Keys(job.Deliveries))), string(target.List)
		job.Job = &shown
	}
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
func filterJobs(from store.JobReader, query store.Query, keep func(store.Summary) (store.Summary, error)) error {
	for looked := 0; looked < maxFiltered; looked += filterStride {
		var page []store.Summary
		err := from.Jobs(store.Query{Limit: filterStride, Before: query.Before, Unsettled: query.Unsettled, Visit: func(summary store.Summary) bool {
			page = append(page, summary)
			return true
		}})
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
	return nil
}

func (v view) within(key jobs.Key, minions []jobs.MinionID) ([]jobs.MinionID, error) {
	summary, err := v.all.Job(key)
	if err != nil {
		return nil, err
	}
	if whole, reach := v.sight(summary.Job); !whole {
		minions, _ = reach.Split(minions)
	}
	return minions, nil
}

func (v view) Minions(key jobs.Key) ([]jobs.MinionID, error) {
	minions, err := v.all.Minions(key)
	if err != nil {
		return nil, err
	}
	return v.within(key, minions)
}

func (v view) Targets(key jobs.Key, minions []jobs.MinionID) ([]store.Target, error) {
	switch seen, err := v.within(key, minions); {
	case err != nil:
		return nil, err
	case len(seen) < len(minions):
		return nil, store.ErrNotFound
	default:
		return v.all.Targets(key, minions)
	}
}

func (v view) Unsettled() (seen []store.OpenJob, err error) {
	all, err := v.all.Unsettled()
	for _, job := range all {
		if whole, reach := v.sight(job.Job); !whole {
			job = narrowTargets(job, reach)
		}
		if len(job.Deliveries) > 0 {
			seen = append(seen, job)
		}
	}
	return seen, err
}
