package runners

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"brine/internal/api"
	"brine/internal/function"
	"brine/internal/target"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/caller"
	"brine/master/internal/store"
)

const (
	saltTime = "2006, Jan 02 15:04:05.000000"
	maxJobs  = 100_000
	// maxAnswer bounds an answer that is built in memory. `ctl job show` streams.
	maxAnswer = 64 << 20
)

func (r *Runners) describe(into *value.Map, job *jobs.Job) *value.Map {
	return into.
		Set("Function", value.Text(job.Call.Function)).
		Set("Arguments", value.TextList(job.Call.Redacted(r.SecretKeys...))).
		Set("Target", value.TextOrBytes(job.RedactedTarget(r.SecretKeys...))).
		Set("Target-type", value.Text(job.TargetType)).
		Set("User", value.TextOrBytes(job.User)).
		Set("StartTime", value.Text(job.Created.UTC().Format(saltTime)))
}

func (r *Runners) listJobs(args function.Args) (value.Value, error) {
	limit := args.Int("limit")
	if limit < 1 || limit > maxJobs {
		return nil, api.Errorf(api.CodeInvalid, "limit must be from 1 to %d", maxJobs)
	}
	from, err := timeArgument(args, "start_time")
	if err != nil {
		return nil, err
	}
	until, err := timeArgument(args, "end_time")
	if err != nil {
		return nil, err
	}
	functions, targets := args.Texts("search_function"), args.Texts("search_target")
	budget := target.NewBudget(r.Context)
	var found []*jobs.Job
	size, cut := 0, false
	// One more than the limit shows whether any is left out.
	err = r.Store.Jobs(store.Query{Limit: int(limit) + 1, Visit: func(summary store.Summary) bool {
		job := summary.Job
		if cut || budget.Err() != nil {
			return true
		}
		wanted := !job.Created.Before(from) && (until.IsZero() || !job.Created.After(until)) &&
			matchesAny(budget, functions, job.Call.Function) && matchesAny(budget, targets, job.Target)
		if wanted {
			size += len(job.Target) + job.Call.Size()
			if cut = size > maxAnswer || len(found) == int(limit); !cut {
				found = append(found, job)
			}
		}
		return wanted
	}})
	if err := budget.Err(); err != nil {
		return nil, api.Errorf(api.CodeInvalid, "%v", err)
	}
	if cut {
		caller.Notify(r.Context, fmt.Sprintf("These are the newest %d jobs. For older ones, give end_time.", len(found)))
	}
	listing := value.NewMap()
	for _, job := range slices.Backward(found) {
		listing.Set(job.Key.String(), r.describe(value.NewMap(), job))
	}
	return listing, err
}

func matchesAny(budget *target.Budget, globs []string, text string) bool {
	return len(globs) == 0 || slices.ContainsFunc(globs, func(pattern string) bool { return budget.Glob(pattern, text) })
}

func timeArgument(args function.Args, name string) (time.Time, error) {
	if !args.Has(name) {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime, "2006-01-02 15:04", time.DateOnly, "2006, Jan 02 15:04:05", "2006, Jan 02 15:04"} {
		if parsed, err := time.Parse(layout, args.Text(name)); err == nil {
			return parsed, nil
		}
	}
	return time.Time{}, api.Errorf(api.CodeInvalid, "%s must be a time such as 2031-04-05 06:07", name)
}

// eachTarget visits a job's targets in order, with their return values.
func (r *Runners) eachTarget(job store.Summary, visit func(store.Target, value.Value)) error {
	// The job's own size would count the results that the caller may not read.
	size := 0
	minions, err := r.Store.Minions(job.Job.Key)
	for err == nil && len(minions) > 0 {
		var targets []store.Target
		targets, err = r.Store.Targets(job.Job.Key, minions)
		minions = minions[len(targets):]
		for _, target := range targets {
			if size += len(target.Return); size > maxAnswer {
				return api.Errorf(api.CodeInvalid, "job %s has more than %d bytes of results: use `ctl job show`", job.Job.Key, maxAnswer)
			}
			var returned value.Value = value.None{}
			if !target.Delivery.State.Open() {
				if returned, err = value.Unpack(target.Return); err != nil {
					return err
				}
			}
			visit(target, returned)
		}
	}
	return err
}

func (r *Runners) lookupJob(args function.Args) (value.Value, error) {
	job, err := r.FindJob(args.Text("jid"))
	if err != nil {
		return nil, err
	}
	results := value.NewMap()
	return results, r.eachTarget(job, func(target store.Target, returned value.Value) {
		if state := target.Delivery.State; !state.Open() {
			results.Set(string(target.Minion), returned)
		} else if args.Bool("missing") {
			results.Set(string(target.Minion), value.Text("No result yet: the job is "+state+"."))
		}
	})
}

func (r *Runners) listJob(args function.Args) (value.Value, error) {
	job, err := r.FindJob(args.Text("jid"))
	if err != nil {
		return nil, err
	}
	minions, results := value.NewList(), value.NewMap()
	described := r.describe(value.NewMap().Set("jid", value.Text(job.Job.Key.ID)), job.Job).Set("Minions", minions).Set("Result", results)
	return described, r.eachTarget(job, func(target store.Target, returned value.Value) {
		minions.Items = append(minions.Items, value.Text(target.Minion))
		if state := target.Delivery.State; !state.Open() {
			results.Set(string(target.Minion), value.NewMap().Set("return", returned).
				Set("retcode", value.Int(target.Retcode)).Set("success", value.Bool(state == jobs.Succeeded)))
		}
	})
}

func (r *Runners) activeJobs(function.Args) (value.Value, error) {
	unsettled, err := r.Store.Unsettled()
	active := value.NewMap()
	for _, job := range unsettled {
		running, returned := value.NewList(), value.NewList()
		open := false
		for _, id := range slices.Sorted(maps.Keys(job.Deliveries)) {
			switch delivery := job.Deliveries[id]; {
			case delivery.InFlight():
				// Salt has a process id here. A job is a goroutine, and has none.
				running.Items = append(running.Items, value.NewMap().Set(string(id), value.Text(delivery.State)))
			case !delivery.State.Open():
				returned.Items = append(returned.Items, value.Text(id))
			}
			open = open || job.Deliveries[id].State.Open()
		}
		if open {
			active.Set(job.Job.Key.String(), r.describe(value.NewMap(), job.Job).Set("Running", running).Set("Returned", returned))
		}
	}
	return active, err
}
