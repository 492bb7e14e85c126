package ctl

import (
	"github.com/spf13/cobra"

	"brine/internal/api"
	"brine/internal/cli"
	"brine/internal/output"
)

func (a *app) runnerCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "run RUNNER [ARGUMENT...]", Short: "Run a function on the master, as salt-run does",
		Example: "  ctl run manage.down\n  ctl run jobs.lookup_jid 20310405060708123456",
		Args:    cli.Arguments(1, -1), ValidArgsFunction: completeRunner,
		RunE: a.action(func(args []string) error {
			if err := checkText(args...); err != nil {
				return err
			}
			answer, err := api.Post[api.Answer](a.ctx, a.client, "/v1/runners", api.RunnerCall{Function: args[0], Words: args[1:]})
			if err != nil {
				return err
			}
			returned, err := answer.Value()
			if err != nil {
				return err
			}
			if a.out.Format.IsJSON() && losesInJSON(&answer, returned) {
				cli.Notef("JSON cannot hold this result exactly, such as its bytes that are not UTF-8. --out=yaml loses nothing.")
			}
			if args[0] == "jobs.lookup_jid" && output.HasStateRun(returned) {
				return a.styleFor("state.apply").Write(a.out.File, returned)
			}
			return a.out.Write(a.out.File, returned)
		}),
	}
	cli.IgnoreLogLevel(command.Flags())
	return command
}
