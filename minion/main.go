package minion

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"brine/internal/cli"
	"brine/internal/config"
	process "brine/internal/platform/daemon"
	"brine/internal/platform/statedir"
	"brine/minion/internal/control"
	"brine/minion/internal/lifecycle"
	"brine/minion/internal/proc"
)

// Main runs the minion's command line, given whole as in os.Args, and returns its exit status.
func Main(argv []string) int {
	args := argv[1:]
	if status, handled := proc.RunHelper(args); handled {
		return status
	}
	var dir string
	if cli.ProgramName(argv[0]) == "salt-call" {
		call := callCommand(&dir)
		call.Use = "salt-call [--local] FUNCTION [ARGUMENT...]"
		cli.AddConfigFlag(call, &dir)
		return cli.Run(call, args)
	}
	root := &cobra.Command{
		Use:   "minion",
		Short: "Run the Brine minion, in the foreground",
		Args:  cli.Arguments(0, 0),
		RunE:  func(*cobra.Command, []string) error { return runDaemon(context.Background(), argv, dir, "") },
	}
	root.CompletionOptions.DisableDefaultCmd = true
	cli.AddConfigFlag(root, &dir)
	root.AddCommand(callCommand(&dir), checkCommand(&dir), restartCommand(&dir), &cobra.Command{
		Use:    "guard-upgrade STATE_DIR",
		Hidden: true,
		Args:   cli.Arguments(1, 1),
		RunE:   func(_ *cobra.Command, args []string) error { return lifecycle.Guard(args[0]) },
	})
	addServiceCommands(root, argv, &dir)
	return cli.Run(root, args)
}

func checkCommand(dir *string) *cobra.Command {
	var probe bool
	command := &cobra.Command{
		Use:   "check",
		Short: "Check the configuration and the keys, and exit",
		Args:  cli.Arguments(0, 0),
		RunE: func(*cobra.Command, []string) error {
			settings, warnings, err := config.LoadMinion(*dir)
			var identity lifecycle.Identity
			if err = errors.Join(err, ownerOf(&settings).Rehearse(probe)); err == nil {
				identity, err = check(settings)
			}
			if probe {
				// Whoever asks shows only so much, and that must be the refusals.
				warnings = nil
			}
			if err := cli.ReportConfig(warnings, err); err != nil {
				return err
			}
			if probe {
				return json.NewEncoder(os.Stdout).Encode(lifecycle.NewProbe(identity))
			}
			_, err = fmt.Printf("The configuration in %s is good.\n", settings.Dir)
			return err
		},
	}
	command.Flags().BoolVar(&probe, "probe", false,
		"describe this build as JSON, for a minion that is about to restart into it")
	return command
}

func check(settings config.Minion) (lifecycle.Identity, error) {
	h, err := openHost(settings)
	if err != nil {
		return lifecycle.Identity{}, err
	}
	identity, err := h.inspect()
	return identity, errors.Join(err, process.CheckLog(settings.LogFile), statedir.Create(settings.StateDir()))
}

func restartCommand(dir *string) *cobra.Command {
	var whenIdle bool
	command := &cobra.Command{
		Use:   "restart --when-idle",
		Short: "Ask the running minion to restart once no job is running, and return at once",
		Args:  cli.Arguments(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			if !whenIdle {
				return cli.Errorf(cli.Usage,
					"add --when-idle; to restart now and wait for it, use `minion call minion.restart`")
			}
			conversation, err := ask(command.Context(), *dir, control.Request{Action: control.RestartWhenIdle})
			if err != nil {
				return err
			}
			defer conversation.Close()
			// A package manager waits for this, so a minion that is stuck must not hold it.
			_ = conversation.SetDeadline(time.Now().Add(10 * time.Second))
			reply, err := conversation.Next()
			if err == nil && reply.Error != "" {
				err = errors.New(reply.Error)
			}
			return err
		},
	}
	command.Flags().BoolVar(&whenIdle, "when-idle", false, "wait, in the minion, until no job is running")
	return command
}
