// Package cron has the cron.* states, which keep jobs and variables in users' crontabs.
// Each state edits the table in memory, and its plan writes it back. Package crontab knows the format.
package cron

import (
	"context"
	"fmt"
	"strings"

	"brine/internal/function"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/crontab"
)

// Module returns the states.
func Module() module.Module {
	return module.Module{States: module.States{
		state.Define(function.Spec{
			Name: "cron.present", Help: "Keep a job in a crontab.",
			Example: "{name: /usr/local/bin/backup, identifier: backup, minute: random, hour: 3}",
		}, present),
		state.Define(function.Spec{
			Name: "cron.absent", Help: "Keep a job out of a crontab, whatever its times.",
			Example: "{name: /usr/local/bin/backup, identifier: backup}",
		}, absent),
		state.Define(function.Spec{
			Name: "cron.env_present", Help: "Keep a variable in a crontab.",
			Example: "{name: PATH, value: '/usr/local/bin:/usr/bin:/bin'}",
		}, envPresent),
		state.Define(function.Spec{
			Name: "cron.env_absent", Help: "Keep a variable out of a crontab, whatever its value.",
			Example: "{name: MAILTO}",
		}, envAbsent),
	}}
}

type jobArgs struct {
	Name       string                    `arg:"name,required" help:"The command."`
	User       string                    `arg:"user" default:"root" help:"Whose crontab it is."`
	Identifier value.Value               `arg:"identifier" default:"False" help:"What the job is known by; by default its command."`
	Special    string                    `arg:"special" help:"A word such as @reboot, in place of the times."`
	Comment    function.Optional[string] `arg:"comment" help:"A comment above the job."`
	Commented  bool                      `arg:"commented" help:"Keep the job, but disabled."`
}

func (a *jobArgs) job() crontab.Job {
	job := crontab.Job{
		JobID:   crontab.JobID{Command: strings.TrimSpace(a.Name)},
		Special: a.Special, Disabled: a.Commented,
	}
	switch a.Identifier {
	case value.Bool(false):
		job.Identifier = job.Command
	case value.None{}:
	default:
		job.Identifier = strings.TrimSpace(value.AsText(a.Identifier))
	}
	if a.Comment.Given {
		job.Comment = &a.Comment.Value
	}
	return job
}

type presentArgs struct {
	jobArgs

	Minute   string `arg:"minute" format:"cron field" min:"0" max:"59" when:"name !special" default:"*" help:"As in a crontab, or random, or LOW:HIGH to pick from that range."`
	Hour     string `arg:"hour" format:"cron field" min:"0" max:"23" when:"name !special" default:"*" help:"The hour, in the same forms as minute."`
	DayMonth string `arg:"daymonth" format:"cron field" min:"1" max:"31" when:"name !special" default:"*" help:"The day of the month, in the same forms as minute."`
	Month    string `arg:"month" format:"cron field" min:"1" max:"12" when:"name !special" default:"*" help:"The month, in the same forms as minute."`
	DayWeek  string `arg:"dayweek" format:"cron field" min:"0" max:"7" when:"name !special" default:"*" help:"The day of the week, in the same forms as minute."`
}

func (a *presentArgs) job() crontab.Job {
	job := a.jobArgs.job()
	job.Times = [5]string{a.Minute, a.Hour, a.DayMonth, a.Month, a.DayWeek}
	return job
}

func (a *presentArgs) Check() error { return a.job().Check() }

func present(ctx context.Context, host *module.Host, args *presentArgs) (state.Plan, error) {
	tab, lack := crontab.Open(ctx, host.Tree, args.User)
	if lack != nil {
		return state.Lacking(lack), nil
	}
	return planEdit(ctx, tab, args.User, args.Name, func(table *crontab.Table) (crontab.Change, error) {
		return table.SetJob(args.job())
	})
}

type absentArgs struct {
	jobArgs

	Minute   string `arg:"minute" help:"Has no effect, as a job is not found by its times."`
	Hour     string `arg:"hour" help:"Has no effect, as a job is not found by its times."`
	DayMonth string `arg:"daymonth" help:"Has no effect, as a job is not found by its times."`
	Month    string `arg:"month" help:"Has no effect, as a job is not found by its times."`
	DayWeek  string `arg:"dayweek" help:"Has no effect, as a job is not found by its times."`
}

func (a *absentArgs) Check() error { return a.job().JobID.Check() }

func absent(ctx context.Context, host *module.Host, args *absentArgs) (state.Plan, error) {
	tab, lack := crontab.Open(ctx, host.Tree, args.User)
	if lack != nil {
		return state.NoChange(noCrontab + lack.Error()), ctx.Err()
	}
	return planEdit(ctx, tab, args.User, args.Name, func(table *crontab.Table) (crontab.Change, error) {
		return table.RemoveJob(args.job().JobID, args.Special), nil
	})
}

type variableArgs struct {
	Name  string `arg:"name,required" help:"The variable."`
	User  string `arg:"user" default:"root" help:"Whose crontab it is."`
	Value string `arg:"value,secret" help:"Its value."`
}

type envPresentArgs struct{ variableArgs }

func (a *envPresentArgs) Check() error { return crontab.CheckVariable(a.Name, a.Value) }

func envPresent(ctx context.Context, host *module.Host, args *envPresentArgs) (state.Plan, error) {
	tab, lack := crontab.Open(ctx, host.Tree, args.User)
	if lack != nil {
		return state.Lacking(lack), nil
	}
	return planEdit(ctx, tab, args.User, args.Name, func(table *crontab.Table) (crontab.Change, error) {
		return table.SetVariable(args.Name, args.Value)
	})
}

func envAbsent(ctx context.Context, host *module.Host, args *variableArgs) (state.Plan, error) {
	tab, lack := crontab.Open(ctx, host.Tree, args.User)
	if lack != nil {
		return state.NoChange(noCrontab + lack.Error()), ctx.Err()
	}
	return planEdit(ctx, tab, args.User, args.Name, func(table *crontab.Table) (crontab.Change, error) {
		return table.RemoveVariable(strings.TrimSpace(args.Name)), nil
	})
}

const noCrontab = "There is no crontab: "

// edit changes a table in memory.
type edit func(table *crontab.Table) (crontab.Change, error)

// planEdit reads a crontab and edits it. If that changed anything, the plan writes it back.
func planEdit(ctx context.Context, tab crontab.Crontab, user, name string, edit edit) (state.Plan, error) {
	table, err := tab.Read(ctx)
	if err != nil {
		return state.Plan{}, err
	}
	change, err := edit(table)
	if err != nil || change == crontab.Unchanged {
		return state.NoChange(fmt.Sprintf("The crontab of %s is as it should be", user)), err
	}
	what := fmt.Sprintf("%s in the crontab of %s", change, user)
	return state.Plan{Comment: "The entry would be " + what, Apply: func(ctx context.Context) (state.Result, error) {
		if err := tab.Write(ctx, table); err != nil {
			return state.Result{}, err
		}
		changes := value.NewMap().Set(user, value.TextOrBytes(strings.TrimSpace(name)))
		return state.Changed(changes, "The entry was "+what), nil
	}}, nil
}
