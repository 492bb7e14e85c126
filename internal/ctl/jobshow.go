package ctl

import (
	"bufio"
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"brine/internal/api"
	"brine/internal/output"
	"brine/internal/value"
	"brine/jobs"
)

func (a *app) jobShowCommand() *cobra.Command {
	var full bool
	command := a.onJob("show", "Show how a job stands on each target, without waiting", func(jid string) error {
		if a.out.Format == output.JSON || a.out.Format == output.YAML {
			return a.showJobDocument(jid, full)
		}
		return a.showJobTargets(jid, full)
	})
	command.Flags().BoolVar(&full, "full", false, "add the job's arguments, target, user and time to JSON and YAML")
	return command
}

func (a *app) readJob(jid string, header func(*api.Job) error, each func(*api.Answer, value.Value) error) error {
	return api.StreamTargets(a.ctx, a.client, targetsPath(jid), func(update *api.Update, _ bool) (bool, error) {
		switch {
		case update.Error != nil:
			return false, update.Error
		case update.Job != nil:
			return true, header(update.Job)
		case update.Target != nil:
			returned, err := update.Target.Value()
			if err != nil {
				return false, err
			}
			return true, each(update.Target, returned)
		default:
			return !update.End, nil
		}
	})
}

func (a *app) showJobDocument(jid string, full bool) error {
	document, targets := value.NewMap(), value.NewMap()
	var held holder
	err := a.readJob(jid, func(job *api.Job) error {
		document.Set("jid", value.Text(job.JID)).Set("fun", value.Text(job.Function))
		if full {
			document.Set("arg", value.TextList(job.Words)).Set("tgt", value.Text(job.Target)).
				Set("tgt_type", value.Text(job.TargetType)).
				Set("user", value.Text(job.User)).Set("created", value.Text(job.Created.Format(time.RFC3339Nano)))
		}
		// The targets decide this, as they are read a moment after the job.
		document.Set("done", value.Bool(true)).Set("targets", targets)
		return nil
	}, func(answer *api.Answer, _ value.Value) error {
		if answer.State.Open() {
			document.Set("done", value.Bool(false))
		}
		held.hold(answer)
		targets.Set(string(answer.ID), output.Deferred(func() value.Value {
			return record(value.NewMap(), answer, returnOf(answer), a.out.Format)
		}))
		return nil
	})
	if err != nil {
		return err
	}
	return a.out.Write(a.out.File, document)
}

func (a *app) showJobTargets(jid string, full bool) error {
	stdout := bufio.NewWriter(a.out.File)
	nested := a.out.Format == output.Nested || a.out.Format == output.Highstate
	results := &results{style: a.out.Style, to: stdout, flags: &watchFlags{full: full || a.out.Format == output.Table}}
	err := a.readJob(jid, func(job *api.Job) error {
		if results.style = a.styleFor(job.Function); !nested {
			return nil
		}
		return output.WriteColumns(stdout, nil, [][]string{
			{"Job", job.Key().String()}, {"Function", commandLine(job)},
			{"Target", fmt.Sprintf("%s (%s)", shorten(job.Target, 200), job.TargetType)},
			{"User", job.User}, {"Created", localTime(job.Created)}, {"State", tally(job.States)}, {""},
		})
	}, func(answer *api.Answer, returned value.Value) error {
		if !nested {
			return results.add(answer, returned)
		}
		label := fmt.Sprintf("%s (%s)", answer.ID, answer.State)
		switch {
		case answer.State.Open():
			returned = value.Text(answer.Held)
		case answer.State == jobs.Failed && answer.Retcode != nil:
			label = fmt.Sprintf("%s (%s, return code %d)", answer.ID, answer.State, *answer.Retcode)
		}
		return results.style.WriteResult(stdout, label, returned,
			!answer.State.Open() && answer.State != jobs.Succeeded)
	})
	if err == nil {
		err = results.close()
	}
	return cmp.Or(err, stdout.Flush())
}
