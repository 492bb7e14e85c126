// Package jobs has the runners that list jobs and return their results, as far as the caller may see them.
package jobs

import (
	"context"
	"maps"
	"slices"

	"brine/internal/api"
	"brine/internal/function"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/operator"
	"brine/master/internal/runner"
	"brine/master/internal/store"
)

// maxAnswer bounds an answer that is built in memory. `ctl job show` streams.
const maxAnswer = 64 << 20

// Module returns the jobs runners.
func Module() runner.Module {
	// Each may quote a job that returned pillar.
	const traits = function.ReadOnly | function.QuotesPillar
	return runner.Module{Functions: runner.Functions{
		function.Define(function.Spec{
			Name: "jobs.active", Help: "List the jobs that have open targets.", Traits: traits,
		}, active),
		function.Define(function.Spec{
			Name: "jobs.list_job", Help: "Describe a job, with the result of each target that has one.",
			Example: "20310405060708123456", Traits: traits,
		}, listJob),
		function.Define(function.Spec{
			Name: "jobs.list_jobs", Help: "List stored jobs, oldest first.",
			Example: "search_function='state.*' limit=20", Traits: traits,
		}, listJobs),
		function.Define(function.Spec{
			Name: "jobs.lookup_jid", Help: "Return a job's result for each target that has ended.",
			Example: "20310405060708123456", Traits: traits,
		}, lookUp),
	}}
}

// describe adds what Salt says of every job to a map.
func describe(host *runner.Host, into *value.Map, job *jobs.Job) *value.Map {
	return operator.SaltJob(into, host.Calls.Describe(store.Summary{Job: job}))
}

// eachTarget visits a job's targets in order, with their return values.
func eachTarget(reader store.JobReader, key jobs.Key, visit func(store.Target, value.Value)) error {
	// The job's own size would count the results that the caller may not read.
	size := 0
	minions, err := reader.Minions(key)
	for err == nil && len(minions) > 0 {
		var targets []store.Target
		targets, err = reader.Targets(key, minions)
		minions = minions[len(targets):]
		for _, target := range targets {
			if size += len(target.Return); size > maxAnswer {
				return api.Errorf(api.CodeInvalid,
					"job %s has more than %d bytes of results: use `ctl job show`", key, maxAnswer)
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

type jobArgs struct {
	JID string `arg:"jid,required" help:"The job's id."`
}

type lookUpArgs struct {
	jobArgs
	Missing bool `arg:"missing,option" default:"false" help:"Name the open targets too."`
}

func lookUp(ctx context.Context, host *runner.Host, args *lookUpArgs) (value.Value, error) {
	reader := host.Calls.SearchJobs(ctx, host.Caller)
	found, err := host.Calls.FindJob(host.Caller, args.JID)
	if err != nil {
		return nil, err
	}
	results := value.NewMap()
	return results, eachTarget(reader, found.Job.Key, func(target store.Target, returned value.Value) {
		if state := target.Delivery.State; !state.Open() {
			results.Set(string(target.Minion), returned)
		} else if args.Missing {
			results.Set(string(target.Minion), value.Text("No result yet: the job is "+state+"."))
		}
	})
}

func listJob(ctx context.Context, host *runner.Host, args *jobArgs) (value.Value, error) {
	reader := host.Calls.SearchJobs(ctx, host.Caller)
	found, err := host.Calls.FindJob(host.Caller, args.JID)
	if err != nil {
		return nil, err
	}
	minions, results := value.NewList(), value.NewMap()
	described := describe(host, value.NewMap().Set("jid", value.Text(found.Job.Key.ID)), found.Job)
	described.Set("Minions", minions).Set("Result", results)
	return described, eachTarget(reader, found.Job.Key, func(target store.Target, returned value.Value) {
		minions.Items = append(minions.Items, value.Text(target.Minion))
		if state := target.Delivery.State; !state.Open() {
			results.Set(string(target.Minion), value.NewMap().Set("return", returned).
				Set("retcode", value.Int(target.Retcode)).Set("success", value.Bool(state == jobs.Succeeded)))
		}
	})
}

func active(ctx context.Context, host *runner.Host, _ *function.NoArgs) (value.Value, error) {
	unsettled, err := host.Calls.SearchJobs(ctx, host.Caller).Unsettled()
	listing := value.NewMap()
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
			described := describe(host, value.NewMap(), job.Job)
			listing.Set(job.Job.Key.String(), described.Set("Running", running).Set("Returned", returned))
		}
	}
	return listing, err
}
