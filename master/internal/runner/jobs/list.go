package jobs

import (
	"context"
	"fmt"
	"slices"
	"time"

	"brine/internal/api"
	"brine/internal/function"
	"brine/internal/target"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/caller"
	"brine/master/internal/runner"
	"brine/master/internal/store"
)

type listArgs struct {
	Functions []string                  `arg:"search_function,option" help:"Globs for the function."`
	Targets   []string                  `arg:"search_target,option" help:"Globs for the target as it was typed."`
	Start     function.Optional[string] `arg:"start_time,option" help:"Leave out earlier jobs. A UTC time, such as 2031-04-05 06:07."`
	End       function.Optional[string] `arg:"end_time,option" help:"Leave out later jobs."`
	Limit     int                       `arg:"limit,option" default:"100000" min:"1" max:"100000" help:"Keep only this many of the newest."`

	from, until time.Time
}

func (a *listArgs) Check() (err error) {
	if a.from, err = parseTime("start_time", a.Start); err == nil {
		a.until, err = parseTime("end_time", a.End)
	}
	return err
}

func parseTime(name string, text function.Optional[string]) (time.Time, error) {
	if !text.Given {
		return time.Time{}, nil
	}
	for _, layout := range []string{
		time.RFC3339, "2006-01-02T15:04:05", time.DateTime, "2006-01-02 15:04", time.DateOnly,
		"2006, Jan 02 15:04:05", "2006, Jan 02 15:04",
	} {
		if parsed, err := time.Parse(layout, text.Value); err == nil {
			return parsed, nil
		}
	}
	return time.Time{}, fmt.Errorf("%s must be a time such as 2031-04-05 06:07", name)
}

func (a *listArgs) wants(budget *target.Budget, job *jobs.Job) bool {
	matches := func(globs []string, text string) bool {
		return len(globs) == 0 || slices.ContainsFunc(globs, func(glob string) bool { return budget.Glob(glob, text) })
	}
	return !job.Created.Before(a.from) && (a.until.IsZero() || !job.Created.After(a.until)) &&
		matches(a.Functions, job.Call.Function) && matches(a.Targets, job.Target)
}

func listJobs(ctx context.Context, host *runner.Host, args *listArgs) (value.Value, error) {
	budget := target.NewBudget(ctx)
	var found []*jobs.Job
	size, cut := 0, false
	// One more than the limit shows whether any is left out.
	query := store.Query{Limit: args.Limit + 1, Visit: func(summary store.Summary) bool {
		job := summary.Job
		if cut || budget.Err() != nil {
			return true
		}
		wanted := args.wants(budget, job)
		if wanted {
			size += len(job.Target) + job.Call.Size()
			if cut = size > maxAnswer || len(found) == args.Limit; !cut {
				found = append(found, job)
			}
		}
		return wanted
	}}
	err := host.Calls.SearchJobs(ctx, host.Caller).Jobs(query)
	if err := budget.Err(); err != nil {
		return nil, api.Errorf(api.CodeInvalid, "%v", err)
	}
	if cut {
		caller.Notify(ctx, fmt.Sprintf("These are the newest %d jobs. For older ones, give end_time.", len(found)))
	}
	listing := value.NewMap()
	for _, job := range slices.Backward(found) {
		listing.Set(job.Key.String(), describe(host, value.NewMap(), job))
	}
	return listing, err
}
