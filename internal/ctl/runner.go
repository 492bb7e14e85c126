package ctl

import (
	"github.com/spf13/cobra"

	"brine/internal/api"
	"brine/internal/cli"
	"brine/internal/output"
)

func (a *app) runnerCommand() *cobra.Command {
	var async bool
	command := &cobra.Command{
		Use: "run RUNNER [ARGUMENT...]", Short: "Run a function on the master, as salt-run does",
		Example: "  ctl run manage.down\n  ctl run jobs.lookup_jid 20310405060708123456",
		Args:    cli.Arguments(1, -1), ValidArgsFunction: completeRunner,
		RunE: a.action(func(args []string) error {
			if err := checkText(args...); err != nil {
				return err
			}
			call := api.RunnerCall{Function: args[0], Words: args[1:]}
			if async {
				return a.startRunner(call)
			}
			answer, err := api.Post[api.Answer](a.ctx, a.client, "/v1/runners", call)
			if err != nil {
				return err
			}
			returned, err := answer.Value()
			if err != nil {
				return err
			}
			if a.out.Format.IsJSON() && losesInJSON(&answer, returned) {
				cli.Notef("JSON cannot hold this result exactly, such as its bytes that are not UTF-8. " +
					"--out=yaml loses nothing.")
			}
			if args[0] == "jobs.lookup_jid" && output.HasStateRun(returned) {
				return a.styleFor("state.apply").Write(a.out.File, returned)
			}
			return a.out.Write(a.out.File, returned)
		}),
	}
	command.Flags().BoolVar(&async, "async", false, "start it as a job, print the job's id and return at once")
	cli.IgnoreLogLevel(command.Flags())
	return command
}

func (a *app) startRunner(call api.RunnerCall) error {
	receipt, err := api.Post[api.Receipt](a.ctx, a.client, "/v1/runner-jobs", call)
	if err != nil {
		return err
	}
	cli.Notef("It runs under the tag salt/run/%s. `%s job wait %[1]s` gives its result.", receipt.JID, a.typed)
	return a.afterSubmit(&receipt, &watchFlags{async: true})
}
