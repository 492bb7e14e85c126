package ctl

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"brine/internal/api"
	"brine/internal/cli"
	"brine/jobs"
)

// group returns a command that only holds others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{
		Use: use, Short: short, Args: cli.Arguments(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			return cli.Errorf(cli.Usage, "a command is missing: see `%s --help`", command.CommandPath())
		},
	}
	command.AddCommand(commands...)
	return command
}

func (a *app) jobCommand() *cobra.Command {
	return group("job", "List, show, wait for, cancel and retry jobs",
		a.jobListCommand(), a.jobShowCommand(), a.jobWaitCommand(), a.jobCancelCommand(), a.jobRetryCommand())
}

// onJob returns a command whose one argument is a job's id.
func (a *app) onJob(name, short string, run func(jid string) error) *cobra.Command {
	return &cobra.Command{
		Use: name + " JID", Short: short, Args: cli.Arguments(1, 1), ValidArgsFunction: a.completeJID,
		RunE: a.action(func(args []string) error {
			if _, err := jobs.ParseKey(args[0]); err != nil {
				return &cli.Error{Status: cli.Usage, Cause: err}
			}
			return run(args[0])
		}),
	}
}

func (a *app) jobListCommand() *cobra.Command {
	var limit int
	var before string
	var active bool
	command := &cobra.Command{
		Use: "list", Short: "List jobs, newest first", Args: cli.Arguments(0, 0),
		RunE: a.action(func([]string) error {
			query := url.Values{
				"limit": {strconv.Itoa(limit)}, "before": {before}, "active": {strconv.FormatBool(active)},
			}
			// The note below names the flag, which the master's does not.
			a.client.Notice = nil
			listed, err := api.Get[[]api.Job](a.ctx, a.client, "/v1/jobs?"+query.Encode())
			if err != nil {
				return err
			}
			if len(listed) == limit {
				defer cli.Notef("These are the newest %d. For older ones, add --before %s.", limit,
					listed[limit-1].Key())
			}
			return printListing(a, listed, []string{"JID", "CREATED", "USER", "TARGET", "STATE", "FUNCTION"},
				func(job api.Job) []string {
					return []string{
						job.Key().String(), localTime(job.Created), job.User, shorten(job.Target, 30),
						tally(job.States), shorten(commandLine(&job), 60),
					}
				})
		}),
	}
	command.Flags().IntVarP(&limit, "limit", "n", 50, "list at most `N` jobs")
	command.Flags().StringVar(&before, "before", "", "list the jobs that are older than `JID`")
	command.Flags().BoolVar(&active, "active", false, "list only the jobs that have open targets")
	return command
}

func commandLine(job *api.Job) string {
	words := []string{job.Function}
	for _, word := range job.Words {
		words = append(words, shellWord(word))
	}
	return strings.Join(words, " ")
}

func tally(states map[jobs.State]int) string {
	var counts []string
	for _, state := range slices.Sorted(maps.Keys(states)) {
		counts = append(counts, fmt.Sprintf("%d %s", states[state], state))
	}
	return strings.Join(counts, ", ")
}

func (a *app) jobWaitCommand() *cobra.Command {
	var flags watchFlags
	command := a.onJob("wait", "Wait for a job, and print its results and exit as if you had just started it",
		func(jid string) error {
			if err := flags.check(a.out); err != nil {
				return &cli.Error{Status: cli.Usage, Cause: err}
			}
			return a.newWatcher(jid, &flags).run()
		})
	flags.add(command.Flags(), false)
	return command
}

func (a *app) jobCancelCommand() *cobra.Command {
	return a.onJob("cancel", "Stop a job and all its processes, on every target where it has not ended",
		func(jid string) error {
			cancellation, err := api.Post[api.Cancellation](a.ctx, a.client, "/v1/jobs/"+url.PathEscape(jid)+"/cancel",
				api.Empty{})
			switch {
			case err != nil:
				return err
			case !a.forPeople():
				return printData(a, cancellation)
			case cancellation.Targets == 0:
				cli.Notef("Job %s had already ended.", jid)
			default:
				cli.Notef("Cancelling on %d. For the output so far: %s job wait %s", cancellation.Targets, a.typed, jid)
			}
			return nil
		})
}

func (a *app) jobRetryCommand() *cobra.Command {
	var flags watchFlags
	var force bool
	command := a.onJob("retry", "Run a job again where it did not succeed", func(jid string) error {
		if err := flags.check(a.out); err != nil {
			return &cli.Error{Status: cli.Usage, Cause: err}
		}
		receipt, err := postOnce(a, "/v1/jobs/"+url.PathEscape(jid)+"/retry", api.Retry{
			Force: force, IdempotencyKey: rand.Text(),
		})
		if err != nil {
			return err
		}
		if len(receipt.LeftOut) > 0 {
			cli.Notef("Leaving out %s, where the job is lost and may have run. --force includes them.",
				nameSome(receipt.LeftOut))
		}
		return a.afterSubmit(receipt, &flags)
	})
	flags.add(command.Flags(), true)
	command.Flags().BoolVar(&force, "force", false, "include the targets where the job is lost, and so may have run")
	return command
}
